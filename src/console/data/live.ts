/** The stream on which the service says which goals have changed. */
import { signal } from "@preact/signals";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { backoff } from "../../shared/backoff.ts";
import { CONSOLE_HEADER, markChanged, signedOut } from "./api.ts";

/** The service speaks at least every 5 seconds. */
const SILENCE_MS = 15_000;
const MAX_RETRY_MS = 5000;
/** Deliveries, visits and the quota's window change without an event. */
const REFRESH_MS = 30_000;

export const connection = signal<"connecting" | "live" | "lost">("connecting");

/** Set anew by each event, so that whatever shows a time relative to `now` is drawn again. */
const clock = signal({ offsetMs: 0 });

/** The service's time, since the browser's clock may be wrong. */
export const now = (): number => Date.now() + clock.value.offsetMs;

async function* events(signal: AbortSignal): AsyncGenerator<{ changed: string[]; now: string }> {
  const response = await fetch("console/live", { headers: CONSOLE_HEADER, signal });
  if (response.status === 401) signedOut.value = true;
  if (!response.ok || !response.body) return;
  const reader = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  for (let event = await reader.read(); !event.done; event = await reader.read()) yield JSON.parse(event.value.data);
}

async function listen(stop: AbortController): Promise<void> {
  let silence = setTimeout(() => stop.abort(), SILENCE_MS);
  let refreshed = 0;
  for await (const event of events(stop.signal)) {
    clearTimeout(silence);
    silence = setTimeout(() => stop.abort(), SILENCE_MS);
    clock.value = { offsetMs: Date.parse(event.now) - Date.now() };
    connection.value = "live";
    const everything = Date.now() - refreshed > REFRESH_MS;
    if (everything) refreshed = Date.now();
    markChanged(everything ? null : event.changed);
  }
}

/** A hidden tab lets go of its stream, as a browser has only six connections to a host. Returns the way to stop. */
export function stayLive(): () => void {
  let current: AbortController | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;
  let failures = 0;

  function disconnect(): void {
    clearTimeout(retry);
    current?.abort();
    current = undefined;
  }

  function connect(): void {
    disconnect();
    if (document.hidden) return;
    const attempt = (current = new AbortController());
    const ended = () => {
      if (current !== attempt) return;
      failures = connection.value === "live" ? 0 : failures + 1;
      connection.value = failures > 0 ? "lost" : "connecting";
      retry = setTimeout(connect, failures > 0 ? backoff(failures - 1, 500, MAX_RETRY_MS) : 0);
    };
    listen(attempt).then(ended, ended);
  }

  const listeners = new AbortController();
  for (const type of ["visibilitychange", "online", "offline"])
    window.addEventListener(type, connect, { signal: listeners.signal });
  connect();
  return () => {
    listeners.abort();
    disconnect();
  };
}
