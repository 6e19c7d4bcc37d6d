import { z } from "zod";
import type { Platform } from "../platform.ts";
import type { LarkApi } from "./api.ts";
import { larkFailure, unreachable } from "./failures.ts";
import { renderCard } from "./render.ts";

const Sent = z.object({ message_id: z.string() });
const Members = z.object({ items: z.array(z.object({ member_id: z.string(), name: z.string() })) });
const Membership = z.object({ is_in_chat: z.boolean() });

const isUser = (id: string) => id.startsWith("ou_");

export function larkMessages(api: LarkApi): Pick<Platform, "rate" | "post" | "update" | "nameOf" | "probe"> {
  return {
    // Five a second in a chat, shared with its other bots.
    rate: (method, channel) => ({ method, key: channel, everyMs: 500, burst: 3 }),

    async post(channel, card, key, look) {
      const { data } = await api.call({
        method: "POST",
        path: "im/v1/messages",
        query: { receive_id_type: isUser(channel) ? "open_id" : "chat_id" },
        body: {
          receive_id: channel,
          msg_type: "interactive",
          content: JSON.stringify(renderCard(card, look)),
          uuid: key.slice(0, 50),
        },
      });
      const sent = Sent.safeParse(data).data;
      if (!sent) throw unreachable();
      return { channel, id: sent.message_id };
    },

    async update({ id }, card, look) {
      const body = { content: JSON.stringify(renderCard(card, look)) };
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
