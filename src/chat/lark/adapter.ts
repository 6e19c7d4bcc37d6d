/** Lark's client: it sends cards, and checks the app's credentials and permissions. */

import type { Logger } from "pino";
import { z } from "zod";
import { type Check, passed, warning } from "../../core/runtime/feature.ts";
import { failed, scopesCheck } from "../failure.ts";
import { type InteractionHandler, type PlatformClient, UPLOAD_TIMEOUT_MS } from "../platform.ts";
import { type Connection, keepConnected } from "../transport.ts";
import { createLarkApi, type LarkApi, larkFailure, PERMISSIONS, unreachable } from "./api.ts";
import type { Listener } from "./event.ts";
import { larkListeners } from "./listeners.ts";
import { renderCard } from "./render.ts";
import type { LarkSettings } from "./settings.ts";
import { receive, socketSession } from "./transport.ts";

const Sent = z.object({ message_id: z.string() });
const Members = z.object({ items: z.array(z.object({ member_id: z.string(), name: z.string() })) });
const Membership = z.object({ is_in_chat: z.boolean() });

const isUser = (id: string) => id.startsWith("ou_");

function larkMessages(api: LarkApi): Pick<PlatformClient, "rate" | "post" | "update" | "nameOf" | "probe"> {
  return {
    // Five a second in a chat, shared with its other bots.
    rate: (method, channel) => ({ method, key: channel, everyMs: 500, burst: 3 }),

    async post(channel, card, key, fidelity) {
      const { data } = await api.call({
        method: "POST",
        path: "im/v1/messages",
        query: { receive_id_type: isUser(channel) ? "open_id" : "chat_id" },
        body: {
          receive_id: channel,
          msg_type: "interactive",
          content: JSON.stringify(renderCard(card, fidelity)),
          uuid: key.slice(0, 50),
        },
      });
      const sent = Sent.safeParse(data).data;
      if (!sent) throw unreachable();
      return { channel, id: sent.message_id };
    },

    async update({ id }, card, fidelity) {
      const body = { content: JSON.stringify(renderCard(card, fidelity)) };
      await api.call({ method: "PATCH", path: `im/v1/messages/${encodeURIComponent(id)}`, body });
    },

    async nameOf(user, channel) {
      const path = `im/v1/chats/${encodeURIComponent(channel)}/members`;
      const { data } = await api.call({ method: "GET", path, query: { page_size: 100 }, timeoutMs: 1500 });
      return Members.safeParse(data).data?.items.find((member) => member.member_id === user)?.name;
    },

    async probe(channel) {
      const path =
        !channel || isUser(channel) ? "bot/v3/info" : `im/v1/chats/${encodeURIComponent(channel)}/members/is_in_chat`;
      const { data } = await api.call({ method: "GET", path });
      if (Membership.safeParse(data).data?.is_in_chat === false)
        throw larkFailure(230002, "the bot is not in the chat");
    },
  };
}

const StoredFile = z.object({ file_key: z.string() });
const StoredImage = z.object({ image_key: z.string() });

/** A card can hold a picture, but no file, so a file is a reply to it. */
function larkFiles(api: LarkApi): Pick<PlatformClient, "upload" | "uploadPicture"> {
  async function store<Reply>(
    path: string,
    fields: Record<string, string | File>,
    shape: z.ZodType<Reply>,
  ): Promise<Reply> {
    const form = new FormData();
    for (const [name, value] of Object.entries(fields)) form.set(name, value);
    const { data } = await api.call({ method: "POST", path, form, timeoutMs: UPLOAD_TIMEOUT_MS });
    const reply = shape.safeParse(data).data;
    if (!reply) throw unreachable();
    return reply;
  }

  return {
    async upload({ id }, { name, bytes }, key) {
      const file = new File([new Uint8Array(bytes)], name);
      const stored = await store("im/v1/files", { file_type: "stream", file_name: name, file }, StoredFile);
      const body = { msg_type: "file", content: JSON.stringify(stored), reply_in_thread: true, uuid: key.slice(0, 50) };
      await api.call({ method: "POST", path: `im/v1/messages/${encodeURIComponent(id)}/reply`, body });
    },
    async uploadPicture({ name, bytes }) {
      const image = new File([new Uint8Array(bytes)], name);
      return (await store("im/v1/images", { image_type: "message", image }, StoredImage)).image_key;
    },
  };
}

export interface Lark extends PlatformClient {
  api: LarkApi;
  monthlyBudget: LarkSettings["monthlyBudget"];
  /** Handles another type of event, over whichever transport is in use. */
  subscribe(type: string, listener: Listener): void;
}

const FILE_SCOPE = "im:resource";
/** Each scope that cards and commands need, with the wider ones that include it. */
const SCOPES: Record<string, string[]> = {
  "im:message:send_as_bot": ["im:message"],
  "im:message.p2p_msg:readonly": ["im:message.p2p_msg"],
  "im:message.group_at_msg:readonly": ["im:message.group_at_msg", "im:message.group_msg"],
  "im:chat:readonly": ["im:chat"],
  [FILE_SCOPE]: [],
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
      FILE_SCOPE,
      PERMISSIONS,
    );
  } catch {
    const fix = `Check by hand that the app has ${Object.keys(SCOPES).join(", ")}.`;
    return warning("Lark permissions", "Lark would not list them.", fix);
  }
}

export function createLark(settings: LarkSettings, handle: InteractionHandler, log: Logger): Lark {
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
    cardLifeSeconds: 14 * 86_400,
    undoesEditsDuringPress: true,
    ...messages,
    ...larkFiles(api),
    api,
    monthlyBudget: settings.monthlyBudget,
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
