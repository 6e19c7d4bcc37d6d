/** One HTTP request to the service. It avoids `fetch`, whose first use costs about as much as starting Node. */
import { type IncomingMessage, request as plainRequest } from "node:http";
import { pipeline } from "node:stream";
import { LoopgateError } from "../shared/errors.ts";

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
    if (typeof body === "object") pipeline(body.stream(), outgoing.setHeader("content-length", body.size), () => {});
    else outgoing.end(body);
  });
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
