import type { Logger } from "pino";
import { z } from "zod";
import { type Check, passed, warning } from "../../core/runtime/feature.ts";
import { failed, scopesCheck } from "../check.ts";
import type { Handle, Platform } from "../platform.ts";
import { type Connection, keepConnected } from "../reconnect.ts";
import { createLarkApi, type LarkApi, type LarkSettings } from "./api.ts";
import type { Listener } from "./envelope.ts";
import { PERMISSIONS } from "./failures.ts";
import { receive } from "./http.ts";
import { larkListeners } from "./listeners.ts";
import { larkMessages } from "./messages.ts";
import { socketSession } from "./socket.ts";

export interface Lark extends Platform {
  api: LarkApi;
  /** Handles another type of event, over whichever transport is in use. */
  subscribe(type: string, listener: Listener): void;
}

/** Each scope that cards and commands need, with the wider ones that include it. */
export const SCOPES: Record<string, string[]> = {
  "im:message:send_as_bot": ["im:message"],
  "im:message.p2p_msg:readonly": ["im:message.p2p_msg"],
  "im:message.group_at_msg:readonly": ["im:message.group_at_msg", "im:message.group_msg"],
  "im:chat:readonly": ["im:chat"],
};

const Bot = z.object({ bot: z.object({ open_id: z.string() }) });
const Grants = z.object({ scopes: z.array(z.object({ scope_name: z.string(), grant_status: z.number() })) });

async function checkScopes(api: LarkApi): Promise<Check> {
  try {
    const { scopes } = Grants.parse((await api.call({ method: "GET", path: "application/v6/scopes" })).data);
    const granted = new Set(scopes.filter((scope) => scope.grant_status === 1).map((scope) => scope.scope_name));
    const missing = Object.entries(SCOPES).filter(
      ([scope, wider]) => ![scope, ...wider].some((one) => granted.has(one)),
    );
    return scopesCheck(
      "Lark permissions",
      missing.map(([scope]) => scope),
      PERMISSIONS,
    );
  } catch {
    const fix = `Check by hand that the app has ${Object.keys(SCOPES).join(", ")}.`;
    return warning("Lark permissions", "Lark would not list them.", fix);
  }
}

export function createLark(settings: LarkSettings, handle: Handle, log: Logger): Lark {
  const api = createLarkApi(settings);
  const messages = larkMessages(api);
  const fetchBotId = async () => Bot.parse(await api.call({ method: "GET", path: "bot/v3/info" })).bot.open_id;
  let knownBotId: string | undefined;
  let socket: Connection | undefined;

  const listeners = new Map(
    Object.entries(
      larkListeners({
        handle,
        post: messages.post,
        botId: async () => (knownBotId ??= await fetchBotId()),
        later: (work) =>
          void work.catch((error: unknown) => log.warn({ cause: String(error) }, "a Lark reply was not sent")),
      }),
    ),
  );
  const dispatch: Listener = async (envelope) => listeners.get(envelope.header.event_type)?.(envelope);

  async function checks(): Promise<Check[]> {
    const connection = socket
      ? [socket.check("Under Events & Callbacks, choose the persistent connection for both.")]
      : [];
    try {
      await fetchBotId();
    } catch (error) {
      return [failed("Lark credentials", error), ...connection];
    }
    return [passed("Lark credentials", "Accepted."), await checkScopes(api), ...connection];
  }

  return {
    name: "lark",
    cardLifeSeconds: 14 * 86_400,
    undoesEditsDuringPress: true,
    ...messages,
    api,
    checks,
    subscribe: (type, listener) => void listeners.set(type, listener),
    receive: (callback) => receive(settings, dispatch, callback),
    listen() {
      if (!settings.verificationToken)
        socket ??= keepConnected("Lark long connection", socketSession(settings, dispatch), log);
    },
    close: async () => socket?.stop(),
  };
}
