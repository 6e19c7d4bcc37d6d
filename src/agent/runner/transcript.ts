/** What is kept of a turn's and a command's output, in bounded memory however much there is. */
import type { OpenTurn } from "../../client/types.ts";
import type { HostEvent } from "../hosts/host.ts";

const HEAD_CHARACTERS = 200_000;
const TAIL_CHARACTERS = 1_800_000;

export interface BoundedText {
  add(text: string): void;
  read(): string;
}

/** Keeps the start and the end. It cuts between lines, so that no part of a secret escapes its mask. */
export function boundedText(): BoundedText {
  let [kept, dropped] = ["", 0];
  let head: string | null = null;
  function cut(): void {
    head ??= kept.slice(0, kept.lastIndexOf("\n", HEAD_CHARACTERS) + 1);
    const from = kept.indexOf("\n", kept.length - TAIL_CHARACTERS) + 1 || kept.length - TAIL_CHARACTERS;
    dropped += from;
    kept = kept.slice(from);
  }
  return {
    add(text) {
      kept += text;
      if (kept.length > HEAD_CHARACTERS + 2 * TAIL_CHARACTERS) cut();
    },
    read() {
      if (kept.length > HEAD_CHARACTERS + TAIL_CHARACTERS) cut();
      return head === null ? kept : `${head}\n[${dropped - head.length} characters are left out here.]\n\n${kept}`;
    },
  };
}

export interface Transcript {
  see(event: HostEvent): void;
  /** Something that the runner did or found. */
  step(text: string): void;
  /** A line that a script printed. */
  printed(line: string): void;
  /** Markdown, or null if nothing happened. */
  read(): string | null;
}

export function startTranscript({ turn, brief }: OpenTurn): Transcript {
  const body = boundedText();
  const began = Date.now();
  let last: "step" | "message" | "printed" | null = null;

  function add(kind: NonNullable<typeof last>, text: string): void {
    body.add(
      `${kind === last && kind !== "message" ? "" : kind === "printed" ? "\nThe command printed:\n\n" : "\n"}${text}\n`,
    );
    last = kind;
  }

  function step(text: string): void {
    const seconds = Math.floor((Date.now() - began) / 1000);
    const time = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    add("step", `- ${time} ${text.trim().replaceAll("\n", "\n  ")}`);
  }

  return {
    step,
    see(event) {
      if (event.type === "activity" && event.text) step(event.text);
      if (event.type === "denied") step(`Refused: ${event.what}`);
      if (event.type === "provider") step(`The provider failed: ${event.failure.message}`);
      if (event.type === "result" && event.error) step(`The host failed: ${event.error}`);
      // Quoted, so that the agent's words cannot pass for one of the runner's steps.
      if (event.type === "message" && event.text.trim()) add("message", event.text.trim().replace(/^/gm, "> "));
    },
    printed: (line) => add("printed", `    ${line.replaceAll("\r", "\n    ")}`),
    read: () =>
      last &&
      `# ${brief.todo.title}\n\nThis is a turn of ${turn.agent}, begun at ${new Date(began).toISOString()}.\n${body.read()}`,
  };
}
