import { once } from "node:events";
import { connect } from "node:net";
import type { InputOf, OperationName, OutputOf } from "../src/server/registry.ts";

export interface Connection {
  call<Name extends OperationName>(name: Name, input: InputOf<Name>, key?: string): Promise<OutputOf<Name>>;
  close(): void;
}

/**
 * One keep-alive HTTP connection, one call at a time, and an error for anything but 200.
 * It shares the cores with what it measures, so like pgbench it does as little as it can.
 */
export async function openConnection(url: string, token: string): Promise<Connection> {
  const { hostname, port } = new URL(url);
  const socket = connect({ host: hostname, port: Number(port), noDelay: true });
  await once(socket, "connect");
  let received: Buffer = Buffer.alloc(0);
  let waiting: { resolve(reply: never): void; reject(error: Error): void } | undefined;

  socket
    .on("error", (error) => waiting?.reject(error))
    .on("close", () => waiting?.reject(new Error("The connection closed.")));
  socket.on("data", (chunk: Buffer) => {
    received = received.length === 0 ? chunk : Buffer.concat([received, chunk]);
    const start = received.indexOf("\r\n\r\n") + 4;
    const head = received.toString("latin1", 0, start);
    if (start < 4 || received.length < start + Number(/content-length: (\d+)/i.exec(head)?.[1])) return;
    const body = received.toString("utf8", start);
    received = Buffer.alloc(0);
    if (head.startsWith("HTTP/1.1 200")) waiting?.resolve(JSON.parse(body) as never);
    else waiting?.reject(new Error(body));
  });

  return {
    call(name, input, key) {
      const body = JSON.stringify(input);
      const headers = `host: ${hostname}\r\nauthorization: Bearer ${token}\r\ncontent-type: application/json\r\n${key ? `idempotency-key: ${key}\r\n` : ""}`;
      socket.write(`POST /v1/${name} HTTP/1.1\r\n${headers}content-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
      return new Promise((resolve, reject) => (waiting = { resolve, reject }));
    },
    close: () => socket.destroy(),
  };
}
