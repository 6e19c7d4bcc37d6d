/** Every call for a Base goes through here: within Lark's rate limits, which all processes share, and with its reply checked. */
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { notSetUp } from "../../chat/delivery/sender.ts";
import { ChatFailure, failedAs } from "../../chat/failure.ts";
import type { LarkRequest } from "../../chat/lark/api.ts";
import { chatOf } from "../../chat/platforms.ts";
import { pausedForMs, pauseMethod, takeRateSlot } from "../../chat/sql/channels.ts";
import type { Runtime } from "../../core/runtime/runtime.ts";

export const TIMEOUT_SECONDS = 20;
const LONGEST_PAUSE_MS = 1000;

/** A burst and one second's calls together stay under the endpoint's limit. The first match applies. */
const RATES: [path: RegExp, rate: { everyMs: number; burst: number }][] = [
  [/records\/search$/, { everyMs: 100, burst: 9 }],
  [/records\//, { everyMs: 70, burst: 30 }],
  [/^bitable\/v1\/apps$/, { everyMs: 6000, burst: 9 }],
  [/./, { everyMs: 250, burst: 5 }],
];

/** No call was made, and none should be for this long. */
export const notYet = (why: string, seconds: number) =>
  new ChatFailure("wait", "not_yet", why, { retryAfterSeconds: seconds });

export type Call = <Data>(request: LarkRequest, shape: z.ZodType<Data>) => Promise<Data>;

export const Anything = z.unknown();

export function larkOf(runtime: Runtime) {
  const { lark } = chatOf(runtime).platforms;
  if (!lark) throw notSetUp("lark");
  return lark;
}

/** `before` runs as each call is about to leave, and may stop it by throwing. */
export function caller(runtime: Runtime, before: () => Promise<void> = async () => {}): Call {
  const { sql } = runtime.database;

  async function waitTurn(key: string, path: string): Promise<void> {
    const rate = RATES.find(([pattern]) => pattern.test(path))?.[1] ?? { everyMs: 250, burst: 1 };
    for (;;) {
      if (runtime.stopping.aborted) throw notYet("The service is stopping.", 1);
      const waitMs =
        (await pausedForMs(sql, "lark", key)) || (await takeRateSlot(sql, { platform: "lark", key, ...rate }));
      if (waitMs === 0) return;
      if (waitMs > LONGEST_PAUSE_MS) throw notYet("Lark's rate limit has no room yet.", waitMs / 1000);
      await sleep(waitMs);
    }
  }

  return async (request, shape) => {
    const { api } = larkOf(runtime);
    const endpoint = request.path.replace(/\/(apps|bases|tables|views|files|permissions)\/[^/]+/g, "/$1/:id");
    const key = `${request.method} ${endpoint}`;
    await waitTurn(key, request.path);
    await before();
    const reply = await api.call({ timeoutMs: TIMEOUT_SECONDS * 1000, ...request }).catch(async (error: unknown) => {
      if (failedAs(error, "wait") && error.retryAfterSeconds)
        await pauseMethod(sql, "lark", key, error.retryAfterSeconds);
      throw error;
    });
    // A few endpoints answer at the top level.
    const parsed = shape.safeParse(reply.data ?? reply);
    if (!parsed.success) throw new ChatFailure("unknown", "unreachable", "Lark's reply was not of the usual shape.");
    return parsed.data;
  };
}

/** Every item of a list. A page that fails, or that promises more and leads nowhere, fails the whole. */
export async function listAll<Item>(call: Call, request: LarkRequest, item: z.ZodType<Item>, page_size = 100) {
  const Page = z
    .object({ items: z.array(item).nullish(), has_more: z.boolean(), page_token: z.string().nullish() })
    .refine((page) => !page.has_more || (page.page_token && page.page_token !== page_token));
  const items: Item[] = [];
  let page_token: string | undefined;
  do {
    const page = await call({ ...request, query: { page_size, page_token } }, Page);
    items.push(...(page.items ?? []));
    page_token = (page.has_more && page.page_token) || undefined;
  } while (page_token);
  return items;
}
