import { request as plainRequest } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { backoff, jittered } from "../shared/backoff.ts";
import { isLoopgateError, LoopgateError } from "../shared/errors.ts";
import { GOALLESS_OPERATIONS } from "./goalless.ts";
import type { Input, OperationName, Output } from "./types.ts";

const DEFAULT_URL = "http://127.0.0.1:7420";
const LONGEST_PAUSE_MS = 5000;

export interface ClientOptions {
  /** Default: `LOOPGATE_URL`, else http://127.0.0.1:7420. */
  url?: string;
  /** Default: `LOOPGATE_TOKEN`. */
  token?: string;
  /** The goal of a call that names none. Default: `LOOPGATE_GOAL`. */
  goal?: string;
  /** Further tries after a network failure, a 429 or a 5xx. Default: 8, about 20 seconds. */
  retries?: number;
}

export interface CallOptions {
  signal?: AbortSignal;
  retries?: number;
  /** Default: a random key, kept for all tries of this call. */
  idempotencyKey?: string;
  /** How long a reply may take, beyond any `wait_seconds`. Default: 30. */
  replySeconds?: number;
  onRetry?: (error: LoopgateError) => void;
}

export interface Client {
  readonly url: string;
  readonly goal: string | undefined;
  call<Name extends OperationName>(name: Name, input: Input<Name>, options?: CallOptions): Promise<Output<Name>>;
  /** Sends the body exactly as given, for operations that are known only at run time. */
  send(name: string, body: Record<string, unknown>, options?: CallOptions): Promise<unknown>;
}

export function createClient(options: ClientOptions = {}): Client {
  const url = serviceUrl(options.url ?? (process.env.LOOPGATE_URL || DEFAULT_URL));
  const token = usableToken(options.token ?? process.env.LOOPGATE_TOKEN);
  const goal = options.goal ?? (process.env.LOOPGATE_GOAL || undefined);

  const send: Client["send"] = async (
    name,
    body,
    { signal, idempotencyKey, onRetry, retries, replySeconds = 30 } = {},
  ) => {
    const request = {
      url: new URL(`${url}/v1/${name}`),
      headers: {
        authorization: `Bearer ${token}`,
        "content-type": "application/json",
        "idempotency-key": idempotencyKey ?? newKey(),
      },
      body: JSON.stringify(body),
      timeoutMs: (replySeconds + Math.max(0, Number(body.wait_seconds) || 0)) * 1000,
      signal,
    };
    for (let tries = 0; ; tries++) {
      let pauseMs = jittered(backoff(tries, 200, LONGEST_PAUSE_MS));
      try {
        const reply = await post(request);
        pauseMs = Math.max(pauseMs, Math.min(reply.retryAfterSeconds, 60) * 1000);
        return readReply(reply, request.url);
      } catch (error) {
        if (!isLoopgateError(error) || !error.retryable || tries >= (retries ?? options.retries ?? 8)) throw error;
        onRetry?.(error);
      }
      await sleep(pauseMs, undefined, { signal });
    }
  };

  return {
    url,
    goal,
    send,
    call<Name extends OperationName>(name: Name, input: Input<Name>, callOptions?: CallOptions) {
      const body: Record<string, unknown> = { ...input };
      if (!GOALLESS_OPERATIONS.has(name)) body.goal ??= goal;
      return send(name, body, callOptions) as Promise<Output<Name>>;
    },
  };
}

/** A key is no secret and need only differ from its own caller's others, so node:crypto, slow to load, is not needed. */
function newKey(): string {
  return [Date.now(), Math.random() * 2 ** 52, Math.random() * 2 ** 52]
    .map((part) => Math.floor(part).toString(36))
    .join("-");
}

function serviceUrl(text: string): string {
  const url = text.trim().replace(/\/+$/, "");
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return url;
  throw new LoopgateError("invalid_input", `LOOPGATE_URL must be an http or https URL, like ${DEFAULT_URL}.`, 400);
}

function usableToken(text: string | undefined): string {
  const token = text?.trim() ?? "";
  if (/^[\x20-\x7e]+$/.test(token)) return token;
  const fault = token ? "holds characters that no token has" : "is not set";
  throw new LoopgateError("unauthenticated", `LOOPGATE_TOKEN ${fault}. Use the token that agent.register gave.`, 401);
}

interface Post {
  url: URL;
  headers: Record<string, string>;
  body: string;
  timeoutMs: number;
  signal: AbortSignal | undefined;
}

export interface HttpReply {
  status: number;
  text: string;
  retryAfterSeconds: number;
}

/** One POST. It avoids `fetch`, whose first use costs about as much as starting Node. */
async function post({ url, headers, body, timeoutMs, signal }: Post): Promise<HttpReply> {
  const request = url.protocol === "https:" ? (await import("node:https")).request : plainRequest;
  return new Promise((resolve, reject) => {
    const fail = (cause: NodeJS.ErrnoException) => {
      const message = `Cannot reach Loopgate at ${url.origin} (${cause.code ?? cause.message}). Start it, or set LOOPGATE_URL.`;
      reject(signal?.aborted ? signal.reason : new LoopgateError("unavailable", message, 0, { cause }));
    };
    const outgoing = request(url, { method: "POST", headers, signal, timeout: timeoutMs }, (incoming) => {
      const chunks: Buffer[] = [];
      incoming.on("data", (chunk: Buffer) => chunks.push(chunk));
      incoming.on("error", fail);
      incoming.on("end", () =>
        resolve({
          status: incoming.statusCode ?? 0,
          text: Buffer.concat(chunks).toString(),
          retryAfterSeconds: Number(incoming.headers["retry-after"]) || 0,
        }),
      );
    });
    outgoing.on("timeout", () => outgoing.destroy(new Error(`no reply in ${timeoutMs / 1000} s`)));
    outgoing.on("error", fail);
    outgoing.end(body);
  });
}

/** The reply's JSON, or its failure as an error. A proxy's error page counts as the service being unavailable. */
export function readReply({ status, text }: HttpReply, url: URL): unknown {
  const body = parseObject(text);
  if (status === 200 && body) return body;
  if (body?.error?.code) throw new LoopgateError(body.error.code, body.error.message, status);
  const message = `${url.origin} answered ${status}, but not as Loopgate does. Check LOOPGATE_URL.`;
  throw new LoopgateError("unavailable", message, status);
}

function parseObject(text: string): { error?: { code: string; message: string } } | null {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" ? value : null;
  } catch {
    return null;
  }
}
