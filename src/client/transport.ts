import { request as plainRequest } from "node:http";
import { LoopgateError } from "../shared/errors.ts";

export interface Post {
  url: URL;
  headers: Record<string, string>;
  body: string;
  timeoutMs: number;
  signal: AbortSignal | undefined;
}

export interface Reply {
  status: number;
  text: string;
  retryAfterSeconds: number;
}

/** One POST. It avoids `fetch`, whose first use costs about as much as starting Node. */
export async function post({ url, headers, body, timeoutMs, signal }: Post): Promise<Reply> {
  const request = url.protocol === "https:" ? (await import("node:https")).request : plainRequest;
  return new Promise((resolve, reject) => {
    const fail = (cause: NodeJS.ErrnoException) => {
      const message = `Cannot reach Loopgate at ${url.origin} (${cause.code ?? cause.message}). Start it, or set LOOPGATE_URL.`;
      reject(signal?.aborted ? signal.reason : new LoopgateError("unavailable", message, 0, { cause }));
    };
    const outgoing = request(url, { method: "POST", headers, signal, timeout: timeoutMs }, (incoming) => {
      const chunks: Buffer[] = [];
      incoming.on("data", (chunk: Buffer) => chunks.push(chunk));
      incoming.on("error", fail);
      incoming.on("end", () =>
        resolve({
          status: incoming.statusCode ?? 0,
          text: Buffer.concat(chunks).toString(),
          retryAfterSeconds: Number(incoming.headers["retry-after"]) || 0,
        }),
      );
    });
    outgoing.on("timeout", () => outgoing.destroy(new Error(`no reply in ${timeoutMs / 1000} s`)));
    outgoing.on("error", fail);
    outgoing.end(body);
  });
}

/** The reply's JSON, or its failure as an error. A proxy's error page counts as the service being unavailable. */
export function readReply({ status, text }: Reply, url: URL): unknown {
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
