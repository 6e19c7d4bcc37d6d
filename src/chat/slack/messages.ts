import type { webApi } from "@slack/bolt";
import { failedAs } from "../failure.ts";
import type { Platform } from "../platform.ts";
import { classify, slackFailure } from "./failures.ts";
import { renderMessage, withRichText } from "./render.ts";

const EVENT_TYPE = "loopgate_card";
const LOOK_UP_PAGES = 5;
/** Our clock and Slack's may differ. */
const CLOCK_SLACK_SECONDS = 300;

const isUser = (id: string) => /^[UW]/.test(id);

export function slackMessages(client: webApi.WebClient): Pick<Platform, "rate" | "post" | "find" | "update" | "probe"> {
  async function search(place: string, key: string, since: Date) {
    const channel = isUser(place) ? (await client.conversations.open({ users: place })).channel?.id : place;
    if (!channel) return undefined;
    const oldest = String(Math.floor(Math.min(since.getTime(), Date.now()) / 1000) - CLOCK_SLACK_SECONDS);
    let cursor: string | undefined;
    for (let page = 0; page < LOOK_UP_PAGES; page++) {
      const history = await client.conversations.history({
        channel,
        oldest,
        cursor,
        limit: 200,
        include_all_metadata: true,
      });
      const ours = history.messages?.find(
        ({ metadata }) =>
          metadata?.event_type === EVENT_TYPE && (metadata.event_payload as { id?: string } | undefined)?.id === key,
      );
      if (ours?.ts) return { channel, id: ours.ts };
      cursor = history.response_metadata?.next_cursor;
      if (!cursor) break;
    }
    return undefined;
  }

  return {
    // Edits and look-ups each have 50 a minute for the whole workspace: a burst of 10, and 40 more.
    rate: (method, channel) =>
      method === "post"
        ? { method, key: `post ${channel}`, everyMs: 1000, burst: 4 }
        : { method, key: method, everyMs: 1500, burst: 10 },

    async post(channel, card, key, look) {
      const metadata = { event_type: EVENT_TYPE, event_payload: { id: key } };
      const posted = await client.chat
        .postMessage({
          channel,
          ...renderMessage(card, look),
          metadata,
          parse: "none",
          unfurl_links: false,
          unfurl_media: false,
        })
        .catch(classify);
      if (!posted.ts) throw slackFailure("no_ts_in_reply");
      return { channel: posted.channel ?? channel, id: posted.ts };
    },

    async find(channel, key, since) {
      try {
        return await search(channel, key, since).catch(classify);
      } catch (error) {
        // When Slack will not let us look, a doubled card is better than a lost question.
        if (failedAs(error, "wait") || (failedAs(error, "unknown") && error.code === "unreachable")) throw error;
        return undefined;
      }
    },

    async update({ channel, id }, card, look) {
      const { text, blocks } = renderMessage(card, look);
      const edit = (sent: typeof blocks) =>
        client.chat.update({ channel, ts: id, text, blocks: sent, parse: "none" }).catch(classify);
      try {
        await edit(blocks);
      } catch (error) {
        if (!blocks || !failedAs(error, "card") || error.code !== "block_mismatch") throw error;
        await edit(withRichText(blocks));
      }
    },

    async probe(place) {
      if (!place || isUser(place)) {
        await client.auth.test().catch(classify);
        return;
      }
      const { channel } = await client.conversations.info({ channel: place }).catch(classify);
      if (channel?.is_archived) throw slackFailure("is_archived");
      if (channel?.is_member === false) throw slackFailure("not_in_channel");
    },
  };
}
