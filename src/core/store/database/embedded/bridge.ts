import type { Duplex } from "node:stream";
import type { PGlite } from "@electric-sql/pglite";
import { IDLE_TRANSACTION_MS } from "../limits.ts";
import { type Client, createClient } from "./client.ts";
import { closeStatement, isIdle, query, SYNC, split, typeOf } from "./wire.ts";

export interface Bridge {
  /** A new connection, for a driver to use in place of a socket. */
  connect(): Duplex;
  close(): void;
}

/**
 * PGlite is one session. The bridge lends it to one client at a time, from that client's first message until it is
 * outside a transaction again, so that ordinary drivers and pools can share it.
 */
export function createBridge(pglite: PGlite): Bridge {
  const clients = new Set<Client>();
  const waiting = new Set<Client>();
  const abandoned: string[] = [];
  let holder: Client | undefined;
  let searchPath = "public";
  let scheduled: NodeJS.Immediate | undefined;
  let closed = false;
  let lastId = 0;

  const watchdog = setTimeout(() => holder?.socket.destroy(), IDLE_TRANSACTION_MS).unref();

  function execute(messages: Buffer[]): Buffer[] {
    const chunks: Buffer[] = [];
    const onRawData = (bytes: Uint8Array) => void chunks.push(Buffer.from(bytes));
    // The work is done before this returns: only a sync to disk, which is not asked for, would be awaited.
    pglite
      .execProtocolRawStream(Buffer.concat(messages), { syncToFs: false, onRawData })
      .catch(() => holder?.socket.destroy());
    return split(Buffer.concat(chunks)).messages;
  }

  function lendTo(client: Client): void {
    if (abandoned.length > 0) execute([...abandoned.splice(0).map(closeStatement), SYNC]);
    if (client.searchPath !== searchPath) execute([query(`set search_path = ${client.searchPath}`)]);
    searchPath = client.searchPath;
    waiting.delete(client);
    holder = client;
  }

  /** Runs the client's messages up to the next point at which its transaction could end. */
  function step(client: Client): void {
    const boundary = client.inbox.findIndex((message) => typeOf(message) === "S" || typeOf(message) === "Q");
    const replies = execute(client.inbox.splice(0, boundary === -1 ? client.inbox.length : boundary + 1));
    const own = replies.filter((reply) => typeOf(reply) !== "A");
    if (boundary !== -1 && own.some(isIdle)) {
      holder = undefined;
      if (client.inbox.length > 0) waiting.add(client);
    }
    if (own.length > 0) client.socket.push(Buffer.concat(own));
    for (const notification of replies.filter((reply) => typeOf(reply) === "A")) {
      for (const listener of clients) if (listener.listens) listener.socket.push(notification);
    }
  }

  /** One client's go. The next comes on a later turn of the event loop, so that HTTP is served in between. */
  function serve(): void {
    scheduled = undefined;
    if (holder && !clients.has(holder)) {
      // ROLLBACK must come first, as Sync alone would commit half a batch. After an error it is skipped until Sync.
      execute([query("rollback"), SYNC, query("rollback")]);
      holder = undefined;
    }
    const [next] = waiting;
    if (!holder && next) lendTo(next);
    while (holder && holder.inbox.length > 0) step(holder);
    if (holder) watchdog.refresh();
    else if (waiting.size > 0) schedule();
  }

  function schedule(): void {
    if (!closed) scheduled ??= setImmediate(serve);
  }

  function onMessages(client: Client): void {
    if (client !== holder) waiting.add(client);
    schedule();
  }

  function onGone(client: Client): void {
    clients.delete(client);
    waiting.delete(client);
    client.inbox.length = 0;
    abandoned.push(...client.statements);
    schedule();
  }

  return {
    connect() {
      const client = createClient(++lastId, { onMessages, onGone });
      clients.add(client);
      if (closed) setImmediate(() => client.socket.destroy());
      return client.socket;
    },
    close() {
      closed = true;
      clearImmediate(scheduled);
      clearTimeout(watchdog);
      for (const client of clients) client.socket.destroy();
    },
  };
}
