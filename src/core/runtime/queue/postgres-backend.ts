/** BullMQ's Postgres backend, adjusted to share one connection and to sit out an outage. */
import { setTimeout as sleep } from "node:timers/promises";
import { PostgresConnection, PostgresQueueBackend } from "bullmq";

export type BackendOptions = ConstructorParameters<typeof PostgresQueueBackend>[2];
type Listener = Awaited<ReturnType<PostgresConnection["getListenClient"]>>;

/** One connection for every queue and worker of a process, which would otherwise each hold their own for LISTEN. */
export class SharedConnection extends PostgresConnection {
  #prepared: Listener | undefined;

  override async getListenClient(): Promise<Listener> {
    const client = await super.getListenClient();
    if (client !== this.#prepared) this.#prepared = shareable(client);
    return client;
  }
}

/** The workers all say LISTEN at once, and node-postgres wants one query at a time. */
function shareable(client: Listener): Listener {
  const query = client.query.bind(client);
  let last: Promise<unknown> = Promise.resolve();
  return Object.assign(client, {
    query: (text: string) => (last = last.catch(() => {}).then(() => query(text))),
  });
}

const RETRY_MS = 500;

export class SharingBackend extends PostgresQueueBackend {
  constructor(connection: SharedConnection, name: string, options: BackendOptions) {
    super(connection, name, options, false);
    // BullMQ listens again after a lost connection only where a backend has one of its own.
    connection.on("listenerinvalidated", () => {
      void this.disconnectBlocking();
      void this.reconnectBlocking();
    });
  }

  /** After an error that it does not know for a lost connection, a worker asks again at once, and would spin. */
  override async moveToActive(...args: Parameters<PostgresQueueBackend["moveToActive"]>) {
    try {
      return await super.moveToActive(...args);
    } catch (error) {
      await sleep(RETRY_MS);
      throw error;
    }
  }
}
