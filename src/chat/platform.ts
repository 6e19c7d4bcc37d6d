import type { IncomingHttpHeaders } from "node:http";
import type { Check } from "../core/runtime/feature.ts";
import type { Card, Intent } from "./cards/card.ts";
import type { Fidelity } from "./cards/fit.ts";

export type PlatformName = "slack" | "lark";

/** All that the rest of Loopgate knows of a chat platform. A call that fails throws a `ChatFailure`. */
export interface Platform {
  name: PlatformName;
  /** How long a card can be edited and pressed, if not for ever. */
  cardLifeSeconds?: number;
  /** Whether an edit made while a press is being answered can be lost. */
  undoesEditsDuringPress?: boolean;
  /** The platform's rate limit that a call falls under. */
  rate(call: Call, channel: string): Rate;
  /** Posts to a channel or, given a user's id, directly to them. One `key`, which nobody can guess, names one message. */
  post(channel: string, card: Card, key: string, fidelity: Fidelity): Promise<Posted>;
  /** Looks for a post whose outcome is unknown. A platform that dedupes by key needs none. */
  find?(channel: string, key: string, since: Date): Promise<Posted | undefined>;
  update(message: Posted, card: Card, fidelity: Fidelity): Promise<void>;
  /** A user's name, where an interaction does not carry it. */
  nameOf?(user: string, channel: string): Promise<string | undefined>;
  /** Throws what a post to the channel, or with none any call, would, without posting. */
  probe(channel?: string): Promise<void>;
  /** Tokens, scopes and the connection, for `doctor`. */
  checks(): Promise<Check[]>;
  /** Verifies and answers one HTTP callback. */
  receive(callback: Callback): Promise<CallbackReply>;
  /** Opens the platform's socket, if it is set up for one, and keeps it open. */
  listen(): void;
  close(): Promise<void>;
}

export type Call = "post" | "update" | "find";

export interface Posted {
  channel: string;
  id: string;
}

/** Calls under one `key` may come every `everyMs`, or `burst` of them at once. */
export interface Rate {
  /** What the platform's own "wait" applies to, in every channel. */
  method: string;
  key: string;
  everyMs: number;
  burst: number;
}

export interface Callback {
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface CallbackReply {
  status: number;
  body?: unknown;
}

export interface Account {
  user: string;
  name?: string;
}

interface From extends Account {
  platform: PlatformName;
  /** The same for every delivery of one interaction. */
  id: string;
}

export type Press = From & { kind: "press"; intent: Intent; comment?: string; message?: string };
/** In `text`, a mention reads `@name`; `mentions` says who each was. */
export type Command = From & { kind: "command"; text: string; channel: string; direct: boolean; mentions: Account[] };
export type Interaction =
  Press | Command | (From & { kind: "home" }) | { kind: "invited"; platform: PlatformName; channel: string };

export interface Reply {
  /** One line for the person who acted. */
  text: string;
  failed?: boolean;
  /** A fuller reply, shown in place of `text` where the platform can. */
  card?: Card;
  /** Whether others in the channel may see the reply, on a platform that has no private one. */
  shared?: boolean;
  /** What the pressed card should now look like. */
  redraw?: Card;
}

/** Acts on a verified interaction and commits before it returns. It gives nothing for one that it has seen before. */
export type InteractionHandler = (interaction: Interaction) => Promise<Reply | undefined>;
