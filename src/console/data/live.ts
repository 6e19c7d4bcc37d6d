import { CONSOLE_HEADER, changes, signedOut } from "./api.ts";
import { signal } from "./signal.ts";

/** The service speaks at least every 5 seconds. */
const SILENCE_MS = 15_000;
const MAX_RETRY_MS = 5000;
/** Deliveries, visits and the quota's window change without an event. */
const REFRESH_MS = 30_000;

export const connection = signal<"connecting" | "live" | "lost">("connecting");

let clockOffset = 0;

/** The service's time, since the browser's clock may be wrong. */
export const now = (): number => Date.now() + clockOffset;

async function* events(signal: AbortSignal): AsyncGenerator<{ changed: string[]; now: string }> {
  const response = await fetch("console/live", { headers: CONSOLE_HEADER, signal });
  if (response.status === 401) signedOut.set(true);
  if (!response.ok || !response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const whole = (unfinished + chunk.value).split("\n\n");
    unfinished = whole.pop() ?? "";
    for (const event of whole) yield JSON.parse(event.slice("data: ".length));
  }
}

async function listen(stop: AbortController): Promise<void> {
  let silence = setTimeout(() => stop.abort(), SILENCE_MS);
  let refreshed = 0;
  for await (const event of events(stop.signal)) {
    clearTimeout(silence);
    silence = setTimeout(() => stop.abort(), SILENCE_MS);
    clockOffset = Date.parse(event.now) - Date.now();
    connection.set("live");
    const everything = Date.now() - refreshed > REFRESH_MS;
    if (everything) refreshed = Date.now();
    changes.set(everything ? null : event.changed);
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
      failures = connection.get() === "live" ? 0 : failures + 1;
      connection.set(failures > 0 ? "lost" : "connecting");
      retry = setTimeout(connect, Math.min(MAX_RETRY_MS, 500 * failures));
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
