/** Reads what `run -- <command>` prints, in bounded memory however much that is. */
import { basename } from "node:path";
import { isRecord } from "../../shared/json.ts";
import type { HostEvent } from "../hosts/host.ts";
import { type HostWith, hostsWith } from "../hosts/index.ts";

const MAX_EVENT_LENGTH = 8 * 1024 * 1024;
const TAIL_LENGTH = 4000;

/** The host that this command starts directly, with the arguments that it gets. `env` and `npx` are seen through. */
export function hostStartedBy(command: readonly string[]): { host: HostWith<"headless">; args: string[] } | null {
  const at = command.findIndex((word) => !/^((.*\/)?(env|npx|exec|nice)|-.*|\w+=.*)$/s.test(word));
  const host = hostsWith("headless").find(({ program }) => program === basename(command[at] ?? ""));
  return host ? { host, args: command.slice(at + 1) } : null;
}

export interface CommandOutput {
  /** The host whose events these are. Null for a script's output. */
  host: HostWith<"headless"> | null;
  /** The end of what was printed that is no host's event. */
  tail: string;
  write(stream: "stdout" | "stderr", text: string): void;
  end(): void;
}

/** `onLine` gets each line that is no host's event. */
export function readOutput(emit: (event: HostEvent) => void, onLine?: (line: string) => void): CommandOutput {
  const readers = hostsWith("headless").map((host) => ({ host, read: host.headless.reader() }));
  const partial = { stdout: "", stderr: "" };
  /** A report that is being printed over several lines. */
  let block = "";

  function readJson(text: string): boolean {
    const events = jsonIn(text);
    for (const event of events ?? []) {
      for (const { host, read } of readers) {
        const said = isRecord(event) ? read(event) : null;
        if (!said) continue;
        output.host = host;
        for (const one of said) emit(one);
        break;
      }
    }
    return events !== null;
  }

  function readLine(stream: keyof typeof partial, line: string): void {
    if (stream === "stdout") {
      if (/^[[{]\s*$/.test(line)) block = line;
      else if (block) block = block.length < MAX_EVENT_LENGTH ? `${block}\n${line}` : "";
      if (block && /^[\]}]\s*$/.test(line)) {
        readJson(block);
        block = "";
      } else if (!/^\s/.test(block && line) && readJson(line)) return;
    }
    if (!line.trim()) return;
    output.tail = `${output.tail}\n${line.trimEnd()}`.slice(-TAIL_LENGTH);
    onLine?.(line.trimEnd());
  }

  const output: CommandOutput = {
    host: null,
    tail: "",
    write(stream, text) {
      const lines = text.split("\n");
      lines[0] = partial[stream].length < MAX_EVENT_LENGTH ? partial[stream] + lines[0] : (lines[0] ?? "");
      partial[stream] = lines.pop() ?? "";
      for (const line of lines) readLine(stream, line);
      // A host that stays alive after its result may never end that line.
      if (stream === "stdout" && !block && /[\]}]$/.test(text) && readJson(partial.stdout)) partial.stdout = "";
    },
    end() {
      // An event that a stop cut short is nothing to show a person.
      if (/^\[?\{"/.test(partial.stdout)) readJson(partial.stdout);
      else readLine("stdout", partial.stdout);
      readLine("stderr", partial.stderr);
    },
  };
  return output;
}

function jsonIn(text: string): unknown[] | null {
  if (!/^\s*(\[\s*)?\{/.test(text)) return null;
  try {
    return [JSON.parse(text)].flat();
  } catch {
    return null;
  }
}
