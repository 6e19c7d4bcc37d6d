/** Which of a gate's files go to chat, and what its card says of them. */
import type { Attachment, Gate } from "../../core/kernel/model.ts";
import { RUNNER_FILES } from "../../shared/files.ts";
import { line } from "../../shared/text.ts";
import { type Block, field, present, small } from "./card.ts";
import type { Review } from "./review.ts";
import type { Words } from "./words/index.ts";

/** Where a card's files are. What is not in a picture or the thread is read in the console. */
export interface FileFacts {
  /** Those that the platform holds for the card itself, each under its own key. */
  pictures: { name: string; key: string }[];
  inThread: string[];
  elsewhere: string[];
  /** Why some could not be sent. */
  cause: string | null;
}

/** The diff comes first. A transcript, or the log of a check that passed, decides nothing on a phone. */
export function filesOf(gate: Gate, review?: Review): Attachment[] {
  const failedLogs = review?.evidence.flatMap(({ passed, attachments }) => (passed ? [] : attachments)) ?? [];
  const left: string[] = [RUNNER_FILES.diff, RUNNER_FILES.transcript, RUNNER_FILES.log];
  const others = review?.attachments.filter(({ name }) => !left.includes(name)) ?? [];
  const all = present([gate.diff?.file, ...gate.attachments, ...others, ...failedLogs]);
  return all.filter(({ id, bytes }, at) => bytes > 0 && all.findIndex((one) => one.id === id) === at);
}

function names(words: Words, all: string[], most = 8): string {
  const more = all.length > most && words.card.more(all.length - most);
  return present([...all.slice(0, most).map((name) => line(name, 40)), more]).join(", ");
}

export function fileBlocks(words: Words, files: FileFacts | undefined): Block[] {
  if (!files) return [];
  const { pictures, inThread, elsewhere, cause } = files;
  return present<Block>([
    ...pictures.map(({ name, key }): Block => ({ kind: "picture", name: line(name, 80), key })),
    inThread.length > 0 && field(words.files.inThread, names(words, inThread)),
    elsewhere.length > 0 && field(words.files.elsewhere, names(words, elsewhere)),
    cause && small(words.files.unsent(cause)),
  ]);
}
