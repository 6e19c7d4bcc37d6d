import { Client, Domain, LoggerLevel } from "@larksuiteoapi/node-sdk";
import { z } from "zod";
import { ChatFailure } from "../failure.ts";
import { BAD_TOKEN, CREDENTIALS, larkFailure, unreachable } from "./failures.ts";

export interface LarkSettings {
  appId: string;
  appSecret: string;
  verificationToken?: string;
  encryptKey?: string;
  /** `lark`, `feishu` or a URL. */
  domain: string;
}

export interface LarkRequest {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** Under `/open-apis/`, like `im/v1/messages`. */
  path: string;
  query?: Record<string, string | number | undefined>;
  body?: object;
  timeoutMs?: number;
}

const Body = z.looseObject({ code: z.number(), msg: z.string().optional(), data: z.unknown().optional() });
const Token = z.object({ tenant_access_token: z.string(), expire: z.number() });

const ignore = () => {};
const DOMAINS: Record<string, Domain> = { lark: Domain.Lark, feishu: Domain.Feishu };

/** The SDK is given no log: it writes the app secret to it when a call fails. */
export const sdkOptions = ({ appId, appSecret, domain }: LarkSettings) => ({
  appId,
  appSecret,
  domain: DOMAINS[domain] ?? domain.replace(/\/+$/, ""),
  loggerLevel: LoggerLevel.error,
  logger: { error: ignore, warn: ignore, info: ignore, debug: ignore, trace: ignore },
});

/** Calls Lark through its SDK, with what the SDK lacks: a timeout, a fresh token when one is refused, and a throw for every failure. */
export function createLarkApi(settings: LarkSettings) {
  const client = new Client({ ...sdkOptions(settings), disableTokenCache: true });
  const counters: ((request: LarkRequest) => void)[] = [];
  let token: Promise<{ value: string; until: number }> | undefined;

  async function send({ method, path, query, body, timeoutMs = 10_000 }: LarkRequest, bearer?: string) {
    let status: number | undefined;
    const request = {
      method,
      url: `open-apis/${path}`,
      params: query,
      data: body,
      timeout: timeoutMs,
      maxRedirects: 0,
      headers: bearer ? { Authorization: `Bearer ${bearer}` } : {},
      signal: AbortSignal.timeout(timeoutMs),
      $return_headers: true,
      validateStatus(given: number) {
        status = given;
        return true;
      },
    };
    const response = await client.request<{ data: unknown; headers: Record<string, unknown> }>(request).catch(() => {
      throw unreachable();
    });
    const reply = Body.safeParse(response.data).data;
    const reset = Number(response.headers["x-ogw-ratelimit-reset"]) || undefined;
    if (reply?.code) throw larkFailure(reply.code, reply.msg ?? "", reset);
    if (status === 429) throw larkFailure(99991400, "too many requests", reset);
    if (!reply || status !== 200) throw unreachable(status);
    return reply;
  }

  async function fetchToken() {
    const body = { app_id: settings.appId, app_secret: settings.appSecret };
    try {
      const reply = Token.safeParse(
        await send({ method: "POST", path: "auth/v3/tenant_access_token/internal", body }),
      ).data;
      if (!reply) throw unreachable();
      return { value: reply.tenant_access_token, until: Date.now() + (reply.expire - 300) * 1000 };
    } catch (error) {
      token = undefined;
      const refused = error instanceof ChatFailure && error.kind !== "wait" && error.code !== "unreachable";
      throw refused ? new ChatFailure("app", error.code, error.message, { fix: CREDENTIALS }) : error;
    }
  }

  async function sendSigned(request: LarkRequest) {
    if (token && (await token).until < Date.now()) token = undefined;
    token ??= fetchToken();
    const { value } = await token;
    for (const count of counters) count(request);
    return send(request, value);
  }

  return {
    /** Gives the reply, whose `code` is 0, or throws a `ChatFailure`. It retries nothing but a refused token. */
    async call(request: LarkRequest) {
      try {
        return await sendSigned(request);
      } catch (error) {
        if (!(error instanceof ChatFailure && BAD_TOKEN.includes(Number(error.code)))) throw error;
        token = undefined;
        return sendSigned(request);
      }
    },
    /** Hears of every call that counts against the tenant's plan, which token calls do not. */
    onCall: (count: (request: LarkRequest) => void) => void counters.push(count),
  };
}
export type LarkApi = ReturnType<typeof createLarkApi>;
