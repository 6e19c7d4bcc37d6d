import { Refusal } from "../../core/kernel/refusal.ts";

export const MAX_BODY_BYTES = 1024 * 1024;

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** JSON whatever the content type says, since `curl -d` calls it a form. No body means no fields, and a BOM is dropped. */
export function parseBody(body: unknown): unknown {
  if (!Buffer.isBuffer(body)) return {};
  let text: string;
  try {
    text = utf8.decode(body);
  } catch {
    throw new Refusal("invalid_input", "body: is not valid UTF-8. Send it in that encoding.");
  }
  if (text.trim() === "") return {};
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the body, which may hold a secret.
    const position = /position (\d+)/.exec(String(error))?.[1];
    throw new Refusal(
      "invalid_input",
      `body: is not valid JSON${position ? ` at position ${position}` : ""}. Check its quotes, commas and brackets.`,
    );
  }
}
