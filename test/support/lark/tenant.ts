import type { Answer, Call } from "../stand-in/server.ts";

interface Message {
  id: string;
  chat: string;
  card: unknown;
  uuid?: string;
  at: number;
  edits: number;
  recalled?: boolean;
}

/** All that the stand-in knows. A test may change any of it. */
export function createTenant() {
  return {
    appId: "cli_0123456789abcdef",
    appSecret: "stand-in-app-secret",
    verificationToken: "stand-in-verification-token",
    encryptKey: "stand-in-encrypt-key",
    botId: "ou_loopgate",
    /** While true, the app gets no token. */
    disabled: false,
    /** Each live token, with its end. Clear it to revoke them. */
    tokens: new Map<string, number>(),
    scopes: [
      "im:message:send_as_bot",
      "im:message.p2p_msg:readonly",
      "im:message.group_at_msg:readonly",
      "im:chat:readonly",
      "im:resource",
      "bitable:app",
      "base:view:write_only",
      "docs:event:subscribe",
      "wiki:node:read",
    ],
    /** Chats that refuse the bot, with Lark's code. The bot is in every other well-formed chat. */
    closed: new Map<string, number>(),
    /** The names that a chat's member list shows, by open id. */
    names: new Map<string, string>(),
    messages: [] as Message[],
    /** What the app has uploaded, by key. A picture has no name. */
    uploads: new Map<string, { name?: string; bytes: Buffer }>(),
    /** The files that were sent in the thread of the message `root`. */
    replies: [] as { root: string; key: string; uuid?: string }[],
    toasts: [] as { user: string; text: string }[],
  };
}
export type Tenant = ReturnType<typeof createTenant>;

export const directChat = (user: string) => `oc_p2p_${user}`;

/** A route under `/open-apis/`, reached only with a live token. `path` is like `im/v1/messages/:id`. */
export interface Route {
  method: string;
  path: string;
  scope?: string;
  answer: (request: {
    params: Record<string, string>;
    query: URLSearchParams;
    body: unknown;
    call: Call;
  }) => Answer | Promise<Answer>;
}

export const ok = (data: unknown = {}): Answer => ({ body: { code: 0, msg: "success", data } });

export const larkError = (code: number, msg = "refused", status = 400): Answer => ({
  status,
  body: { code, msg },
  refused: `${code} ${msg}`,
});

export const rateLimited = (seconds: number): Answer => ({
  ...larkError(99991400, "request trigger frequency limit", 429),
  headers: { "x-ogw-ratelimit-reset": String(seconds) },
});
