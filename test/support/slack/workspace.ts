import { type Node, nodesOf, type Seen } from "../stand-in/seen.ts";

export interface Message {
  channel: string;
  ts: string;
  text: string;
  blocks?: unknown;
  metadata?: { event_type: string; event_payload: unknown };
  edits: number;
}

/** All that the stand-in knows. A test may change any of it. */
export function createWorkspace() {
  return {
    botToken: "xoxb-stand-in",
    appToken: "xapp-stand-in",
    signingSecret: "stand-in-signing-secret",
    revoked: false,
    scopes: [
      "chat:write",
      "commands",
      "channels:read",
      "groups:read",
      "channels:history",
      "groups:history",
      "im:history",
      "im:write",
      "files:write",
    ],
    /** Channels that refuse the bot, with Slack's error. The bot is in every other well-formed channel. */
    closed: new Map<string, string>(),
    messages: [] as Message[],
    /** Uploads by id. One has `bytes` once they have arrived, and `thread` once it is shared under that message. */
    files: new Map<string, { name: string; length: number; bytes?: Buffer; thread?: string }>(),
    /** What only one user was shown, by user. */
    ephemeral: [] as { user: string; seen: Seen }[],
    homes: new Map<string, unknown>(),
    modals: new Map<string, Node>(),
    triggers: new Map<string, { user: string; at: number; used: boolean }>(),
    responseUrls: new Map<string, { user: string; message?: Message; left: number }>(),
  };
}
export type Workspace = ReturnType<typeof createWorkspace>;

export const directChannel = (user: string) => `D${user}`;
const labelOf = (button: Node) => String((button.text as Node).text);

export function findButton(blocks: unknown, label: string) {
  for (const block of nodesOf(blocks).filter((node) => node.type === "actions")) {
    const button = (block.elements as Node[]).find((element) => labelOf(element) === label);
    if (button) return { block_id: block.block_id ?? "auto", button };
  }
  throw new Error(`No button is labelled "${label}"`);
}

/** Reads a message the way Slack's client would, markup included. */
export function see(message: Pick<Message, "text" | "blocks"> & Partial<Message>): Seen {
  const nodes = nodesOf(message.blocks);
  const ofType = (type: string) => nodes.filter((node) => node.type === type);
  const markup = [message.text, ...ofType("mrkdwn").map((node) => String(node.text))].join("\n");
  const loose = ofType("mrkdwn").filter((node) => !node.verbatim);
  const found = (pattern: RegExp, text: string) => [...text.matchAll(pattern)].map((match) => match[1] ?? "");
  const shown = nodes.flatMap((node) => {
    if (node.type === "rich_text_section" || node.type === "rich_text_preformatted") return ["\n"];
    if (node.type === "user") return [`@${String(node.user_id)}`];
    if (typeof node.text !== "string") return [];
    return [node.type === "text" || node.type === "link" ? node.text : `\n${node.text}`];
  });
  return {
    id: message.ts ?? "",
    channel: message.channel ?? "",
    text: message.blocks ? shown.join("").trim() : message.text,
    buttons: ofType("button").map(labelOf),
    confirms: ofType("button")
      .filter((button) => button.confirm)
      .map(labelOf),
    mentions: [
      ...new Set([
        ...ofType("user").map((node) => String(node.user_id)),
        ...found(/<[@!]([^>|]+)/g, markup),
        ...loose.flatMap((node) => found(/@(here|channel|everyone)/g, String(node.text))),
      ]),
    ],
    links: [
      ...nodes.flatMap((node) => (typeof node.url === "string" ? [node.url] : [])),
      ...found(/<([^@!#][^>|]*)/g, markup),
    ],
    edits: message.edits ?? 0,
    raw: message.blocks,
  };
}
