/** One HTTP request to the service. It avoids `fetch`, whose first use costs about as much as starting Node. */
import { type ClientRequest, type IncomingMessage, request as plainRequest } from "node:http";
import { isLoopgateError, LoopgateError } from "../shared/errors.ts";

export interface HttpRequest {
  url: URL;
  headers: Record<string, string>;
  /** Without one, it is a GET. */
  body?: string | Blob;
  /** How long the connection may be silent. */
  timeoutMs: number;
  signal: AbortSignal | undefined;
}

export interface HttpReply {
  status: number;
  text: string;
  retryAfterSeconds: number;
}

function failure({ url, signal }: HttpRequest, cause: NodeJS.ErrnoException): unknown {
  if (isLoopgateError(cause)) return cause;
  const message = `Cannot reach Loopgate at ${url.origin} (${cause.code ?? cause.message}). Start it, or set LOOPGATE_URL.`;
  return signal?.aborted ? signal.reason : new LoopgateError("unavailable", message, 0, { cause });
}

/** Resolves as soon as the reply begins. */
export async function sendRequest(sent: HttpRequest): Promise<IncomingMessage> {
  const { url, headers, body, timeoutMs, signal } = sent;
  const request = url.protocol === "https:" ? (await import("node:https")).request : plainRequest;
  return new Promise((resolve, reject) => {
    const method = body === undefined ? "GET" : "POST";
    const outgoing = request(url, { method, headers, signal, timeout: timeoutMs }, resolve);
    outgoing.on("timeout", () => outgoing.destroy(new Error(`no reply in ${timeoutMs / 1000} s`)));
    outgoing.on("error", (error) => reject(failure(sent, error)));
    if (typeof body === "object") sendFile(body, outgoing);
    else outgoing.end(body);
  });
}

const PIECE_BYTES = 256 * 1024;

/** In slices, since `Blob.stream()` reads ahead of a slow network. A refusal can come at any time, and ends the sending. */
function sendFile(file: Blob, outgoing: ClientRequest): void {
  let answered = false;
  outgoing.setHeader("content-length", file.size).once("response", (incoming) => {
    answered = true;
    incoming.once("end", () => outgoing.writableEnded || outgoing.destroy());
  });
  async function sendFrom(start: number): Promise<void> {
    const end = start + PIECE_BYTES;
    try {
      const piece = new Uint8Array(await file.slice(start, end).arrayBuffer());
      if (answered || outgoing.destroyed) return;
      if (end >= file.size) outgoing.end(piece);
      else outgoing.write(piece, (error) => void (error ?? sendFrom(end)));
    } catch (cause) {
      const message = "body: the file changed or went away while it was being read. Send it once it is complete.";
      outgoing.destroy(new LoopgateError("invalid_input", message, 400, { cause }));
    }
  }
  void sendFrom(0);
}

/** A reply's bytes as they come. Its time limit runs only while they are waited for, so a reader may be slow. */
export function streamedReply(sent: HttpRequest, incoming: IncomingMessage): AsyncIterable<Uint8Array> {
  const limitSilence = (ms: number) => incoming.readableEnded || incoming.socket?.setTimeout(ms);
  async function* parts(): AsyncGenerator<Uint8Array> {
    try {
      let owed = Number(incoming.headers["content-length"] ?? 0);
      limitSilence(sent.timeoutMs);
      for await (const part of incoming as AsyncIterable<Buffer>) {
        limitSilence(0);
        owed -= part.length;
        yield part;
        limitSilence(sent.timeoutMs);
      }
      if (owed > 0) throw new Error(`${owed} bytes are missing`);
    } catch (cause) {
      if (sent.signal?.aborted) throw sent.signal.reason;
      throw new LoopgateError("unavailable", "The file was cut off on its way. Try again.", 0, { cause });
    }
  }
  limitSilence(0);
  return parts();
}

export function wholeReply(sent: HttpRequest, incoming: IncomingMessage): Promise<HttpReply> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    incoming.on("data", (chunk: Buffer) => chunks.push(chunk));
    incoming.on("error", (error) => reject(failure(sent, error)));
    incoming.on("end", () =>
      resolve({
        status: incoming.statusCode ?? 0,
        text: Buffer.concat(chunks).toString(),
        retryAfterSeconds: Number(incoming.headers["retry-after"]) || 0,
      }),
    );
  });
}

/** The reply's JSON, or its failure as an error. A proxy's error page counts as the service being unavailable. */
export function readReply({ status, text }: HttpReply, url: URL): unknown {
  const body = parseObject(text);
  if (status === 200 && body) return body;
  if (body?.error?.code) throw new LoopgateError(body.error.code, body.error.message, status);
  const message = `${url.origin} answered ${status}, but not as Loopgate does. Check LOOPGATE_URL.`;
  throw new LoopgateError("unavailable", message, status);
}

function parseObject(text: string): { error?: { code: string; message: string } } | null {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" ? value : null;
  } catch {
    return null;
  }
}
