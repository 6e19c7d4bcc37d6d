import { randomUUID } from "node:crypto";
import type { Server } from "node:http";
import { type WebSocket, WebSocketServer } from "ws";
import { type Ack, until } from "../stand-in/seen.ts";
import { parseJson } from "../stand-in/server.ts";
import { decodeFrame, encodeFrame } from "./frames.ts";

/** Lark tells a client to give up after one try here, so that a client which obeys is found out. */
export const ClientConfig = { PingInterval: 120, ReconnectCount: 1, ReconnectInterval: 1, ReconnectNonce: 0 };

export function createLongConnection(http: Server) {
  const server = new WebSocketServer({ server: http });
  /** Frames sent before a client's first ping can be lost, so only those that have pinged get events. */
  const ready = new Set<WebSocket>();
  const acks = new Map<string, { code: number; data?: string }>();
  let turn = 0;

  server.on("connection", (socket) => {
    socket.on("error", () => socket.terminate());
    socket.on("close", () => ready.delete(socket));
    socket.on("message", (data: Buffer) => {
      const { method, headers, payload } = decodeFrame(data);
      if (method === 1) return void acks.set(headers.message_id ?? "", JSON.parse(payload.toString()));
      ready.add(socket);
      socket.send(
        encodeFrame({ method: 0, headers: { type: "pong" }, payload: Buffer.from(JSON.stringify(ClientConfig)) }),
      );
    });
  });

  /** Sends the envelope in two parts, as Lark does with a large one. */
  async function send(envelope: unknown): Promise<Ack> {
    const socket = await until(() => [...ready][turn++ % ready.size], "a long connection");
    const message_id = randomUUID();
    const bytes = Buffer.from(JSON.stringify(envelope));
    const half = bytes.length >> 1;
    for (const [seq, payload] of [bytes.subarray(0, half), bytes.subarray(half)].entries()) {
      const headers = { type: "event", message_id, sum: "2", seq: String(seq), trace_id: message_id };
      socket.send(encodeFrame({ method: 1, headers, payload }));
    }
    const { code, data = "" } = await until(() => acks.get(message_id), "the frame's ack");
    acks.delete(message_id);
    return { status: code, body: parseJson(Buffer.from(data, "base64").toString()), replay: () => send(envelope) };
  }

  function disconnect() {
    ready.clear();
    for (const socket of server.clients) socket.terminate();
  }

  return {
    send,
    disconnect,
    connections: () => ready.size,
    close() {
      disconnect();
      server.close();
    },
  };
}
