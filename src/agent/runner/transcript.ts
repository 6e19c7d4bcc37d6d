import { isRecord } from "../cli/flags.ts";
import { rateLimitReset } from "../hosts/rate-limit.ts";
import { addCost, type Cost } from "./usage.ts";

/** What the runner learns from a command's output, in bounded memory however much it prints. */
export interface Transcript {
  write(stream: "stdout" | "stderr", text: string): void;
  end(exitCode: number | null, now: number): Findings;
}

export interface Findings {
  cost: Cost;
  /** The host's final message, or the end of plain output. */
  lastWords: string;
  /** The host said that the run failed. Some exit 0 all the same. */
  failed: boolean;
  /** When the provider's rate limit that ended this run is over. */
  resetAt: number | null;
}

const MAX_EVENT_LENGTH = 8 * 1024 * 1024;
const TAIL_LENGTH = 4000;

export function startTranscript(): Transcript {
  const partial = { stdout: "", stderr: "" };
  let cost: Cost = {};
  let tail = "";
  let message = "";
  let error = "";
  let limit = "";

  function readEvent(event: unknown): void {
    if (!isRecord(event)) return;
    cost = addCost(cost, event);
    const { type, result, item, part } = event;
    const said =
      type === "result"
        ? result
        : isRecord(item) && item.type === "agent_message"
          ? item.text
          : type === "text" && isRecord(part)
            ? part.text
            : null;
    if (typeof said === "string") message = said;
    if (type === "rate_limit_event")
      limit = JSON.stringify(event).includes('"status":"rejected"') ? JSON.stringify(event) : "";
    if (type === "error" || type === "turn.failed" || (type === "result" && event.is_error === true))
      error = JSON.stringify(event).slice(0, 20_000);
    // Hosts report errors that they then retry, so a later success takes one back.
    else if (type === "result" || type === "turn.completed" || type === "step_finish") error = "";
  }

  function readLine(stream: keyof typeof partial, line: string): void {
    const events = stream === "stdout" ? jsonIn(line) : null;
    if (events) for (const event of events) readEvent(event);
    else if (line.trim()) tail = `${tail}\n${line.trimEnd()}`.slice(-TAIL_LENGTH);
  }

  return {
    write(stream, text) {
      const lines = text.split("\n");
      lines[0] = partial[stream].length < MAX_EVENT_LENGTH ? partial[stream] + lines[0] : (lines[0] ?? "");
      partial[stream] = lines.pop() ?? "";
      for (const line of lines) readLine(stream, line);
    },
    end(exitCode, now) {
      readLine("stdout", partial.stdout);
      readLine("stderr", partial.stderr);
      // A report that was printed over several lines.
      for (const event of jsonIn(tail) ?? []) readEvent(event);
      // Only a failed run's last lines count: a test named "handles rate limits" is not a rate limit.
      const failure = error || (exitCode === 0 ? "" : tail.split("\n").slice(-3).join("\n"));
      const resetAt = error || exitCode !== 0 ? rateLimitReset(`${limit}\n${failure}`, now) : null;
      return { cost, lastWords: (message || error || tail).trim(), failed: error !== "", resetAt };
    },
  };
}

function jsonIn(text: string): unknown[] | null {
  if (!/^\s*\[?\s*\{/.test(text)) return null;
  try {
    return [JSON.parse(text.trim())].flat();
  } catch {
    return null;
  }
}
