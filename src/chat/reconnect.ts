import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Check } from "../core/runtime/feature.ts";

const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 30_000;

/** One connection: calls `opened` once it is up, and settles when it has ended or `signal` aborts. */
export type Session = (opened: () => void, signal: AbortSignal) => Promise<void>;

/** Keeps a socket open. The SDKs' own loops give up, or throw where nothing can catch it; this one does neither. */
export function keepConnected(name: string, session: Session, log: Logger) {
  const stopping = new AbortController();
  let connected = false;
  let cause = "it has not opened yet";

  function opened() {
    connected = true;
  }

  async function loop() {
    for (let wait = FIRST_WAIT_MS; !stopping.signal.aborted; wait = Math.min(wait * 2, LONGEST_WAIT_MS)) {
      const began = Date.now();
      try {
        await session(opened, stopping.signal);
        cause = "the platform closed it";
      } catch (error) {
        cause = error instanceof Error ? error.message : "it closed while opening";
        if (!stopping.signal.aborted) log.warn({ cause }, `${name} is down; trying again`);
      }
      // Only a connection that lasted resets the wait, or one that is cut at once would be reopened in a tight loop.
      if (connected && Date.now() - began > 10_000) wait = FIRST_WAIT_MS;
      connected = false;
      await sleep(wait * (0.75 + Math.random() / 2), undefined, { signal: stopping.signal }).catch(() => {});
    }
  }
  const running = loop();

  return {
    check: (fix: string): Check =>
      connected
        ? { name, status: "ok", detail: "Connected.", fix: null }
        : { name, status: "failed", detail: `Not connected: ${cause}`, fix },
    async stop() {
      stopping.abort();
      await running;
    },
  };
}
export type Connection = ReturnType<typeof keepConnected>;
