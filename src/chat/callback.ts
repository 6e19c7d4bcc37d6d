import type { CallbackReply } from "./platform.ts";

/** How old, or how far in the future, a signed press may be. */
export const PRESS_AGE_SECONDS = 300;

export const unverified = (message: string): CallbackReply => ({
  status: 401,
  body: { error: { code: "unauthenticated", message } },
});

export const malformed = (message: string): CallbackReply => ({
  status: 400,
  body: { error: { code: "invalid_input", message } },
});

export function parseJson(text: string | null | undefined): unknown {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}
