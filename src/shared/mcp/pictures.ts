/** A model cannot see a picture in JSON, so an attached one goes beside the reply, as MCP's own image content. */
import type { ImageContent } from "@modelcontextprotocol/sdk/types.js";

interface Attachment {
  id: string;
  name: string;
  bytes: number;
  media_type: string;
}

/** The bytes of a file whose details the caller has just been given. */
export type Download = (file: Attachment, signal: AbortSignal) => Promise<AsyncIterable<Uint8Array>>;

/** As base64 it is a third larger, and must stay under the 5 MB that a model's provider takes. */
const LARGEST_BYTES = 3 * 1024 ** 2;

/** A provider refuses the whole conversation over a picture that is not of the type that it claims. */
const SIGNATURES = {
  "image/png": /^89504e470d0a1a0a/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^47494638/,
  "image/webp": /^52494646.{8}57454250/,
};

/** The picture that a reply of `attachment.get` is about, if it is one. */
export async function pictureIn(reply: unknown, download: Download, signal: AbortSignal): Promise<ImageContent[]> {
  const { attachment } = reply as { attachment: Attachment };
  if (!(attachment.media_type in SIGNATURES) || attachment.bytes > LARGEST_BYTES) return [];
  const parts: Uint8Array[] = [];
  for await (const part of await download(attachment, signal)) parts.push(part);
  const bytes = Buffer.concat(parts);
  const [mimeType] = Object.entries(SIGNATURES).find(([, start]) => start.test(bytes.toString("hex", 0, 12))) ?? [];
  return mimeType ? [{ type: "image", mimeType, data: bytes.toString("base64") }] : [];
}
