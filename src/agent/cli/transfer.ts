import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { readReply } from "../../client/transport.ts";
import { isLoopgateError, LoopgateError } from "../../shared/errors.ts";
import type { Identity } from "./identity.ts";

/** One streamed request, with no time limit: a GET, or with `body` a POST. Resolves with a 200 and throws any other. */
export async function transfer(as: Identity, path: string, body?: AsyncIterable<Uint8Array>): Promise<IncomingMessage> {
  const url = new URL(as.url.replace(/\/*$/, path));
  const { request } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  const headers = { authorization: `Bearer ${as.token}`, ...(body && { "content-type": "application/x-ndjson" }) };
  // Told to close, the service would do so as soon as it refuses, and the broken pipe would hide its reason.
  const outgoing = request(url, {
    method: body ? "POST" : "GET",
    headers: { ...headers, connection: "keep-alive" },
    agent: false,
  });
  const answered = once(outgoing, "response") as Promise<[IncomingMessage]>;
  // A refusal can come before the whole body is sent, so only the reply says how it went, unless the body itself fails.
  const sent = pipeline(body ?? [], outgoing).catch((error: unknown) => {
    if (isLoopgateError(error)) throw error;
  });
  const [response] = await Promise.race([answered, sent.then(() => answered)]).catch(
    async (cause: NodeJS.ErrnoException) => {
      await sent;
      const message = `Cannot reach Loopgate at ${url.origin} (${cause.code ?? cause.message}). Start it, or set LOOPGATE_URL.`;
      throw new LoopgateError("unavailable", message, 0, { cause });
    },
  );
  if (response.statusCode !== 200) await replyOf(response, as).finally(() => outgoing.destroy());
  return response;
}

/** The JSON of a reply, or its failure as an error. */
export async function replyOf(response: IncomingMessage, as: Identity): Promise<unknown> {
  return readReply(
    { status: response.statusCode ?? 0, text: await text(response), retryAfterSeconds: 0 },
    new URL(as.url),
  );
}
