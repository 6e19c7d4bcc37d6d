/** Gets a person's notes to the host while its turn runs. A note counts as read only once the host has it. */
import { notesMarkdown } from "../../client/brief.ts";
import type { KeptLease } from "../../client/turn.ts";
import type { NewNote } from "../../client/types.ts";
import type { Work } from "./runner.ts";
import { retryForever } from "./service.ts";

export interface Steering {
  /** From now on each note is put to the model as it comes. Null stops that, for a host that is at rest or done. */
  sendTo(steer: ((text: string) => Promise<void>) | null): void;
  /** The notes that have come and were not put to the model. The caller must give them to it. */
  take(): Promise<NewNote[]>;
  /** Those, and the ones that were put to it since it last rested, which its host may not have passed on yet. */
  takeUnsure(): Promise<NewNote[]>;
  /**
   * While a tool waits for a person, the host would pass no message on. So notes are held back meanwhile, and the wait
   * is cut short for one that is `urgent`, with notes that the caller must give to the model.
   */
  during<Result>(
    wait: (signal: AbortSignal) => Promise<Result>,
    urgent: (note: NewNote) => boolean,
  ): Promise<Result | { notes: NewNote[] }>;
  /** Settles once the service knows what was read. */
  close(): Promise<unknown>;
}

export function startSteering(work: Work, lease: Pick<KeptLease, "watchNotes">, signal: AbortSignal): Steering {
  const { runner, open, transcript } = work;
  const { goal, turn } = open;
  const closed = new AbortController();
  const watching = AbortSignal.any([signal, closed.signal]);
  const [held, unsure]: [NewNote[], NewNote[]] = [[], []];
  const waits = new Set<() => void>();
  const underWay: Promise<unknown>[] = [];
  let steer: ((text: string) => Promise<void>) | null = null;
  let newest = 0;

  function hold(notes: readonly NewNote[] = []): void {
    held.push(...notes.filter(({ seq }) => seq > newest));
    newest = Math.max(newest, held.at(-1)?.seq ?? 0);
  }

  function markRead(notes: NewNote[]): NewNote[] {
    if (notes.length === 0) return notes;
    for (const { by, text } of notes) transcript.step(`A note from ${by}: ${text}`);
    const read = runner.client.call("note.read", { goal, notes: notes.map(({ seq }) => seq) }, retryForever(runner));
    // If this fails, the person is told that the note may not have arrived, which is the safer mistake.
    underWay.push(read.catch(() => {}));
    return notes;
  }

  function passOn(): void {
    for (const notice of waits) notice();
    if (!steer || waits.size > 0 || held.length === 0 || watching.aborted) return;
    const notes = held.splice(0);
    unsure.push(...notes);
    const sent = steer(notesMarkdown(notes)).then(
      () => markRead(notes),
      () => held.unshift(...notes),
    );
    underWay.push(sent);
  }

  async function take(): Promise<NewNote[]> {
    const standing = await runner.client
      .call("turn.wait", { goal, turn: turn.id, notes_after: newest }, { retries: 0, signal: watching })
      .catch(() => null);
    hold(standing?.notes);
    return watching.aborted ? [] : markRead(held.splice(0));
  }

  function onNotes(notes: readonly NewNote[]): void {
    hold(notes);
    passOn();
  }

  lease.watchNotes({ newest: () => newest, onNotes }, watching);
  return {
    take,
    sendTo(next) {
      steer = next;
      unsure.length = 0;
      passOn();
    },
    async takeUnsure() {
      const taken = await take();
      return [...new Set([...unsure.splice(0), ...taken])];
    },
    async during(wait, urgent) {
      const cut = new AbortController();
      const notice = () => held.some(urgent) && cut.abort();
      waits.add(notice);
      notice();
      try {
        return await wait(cut.signal);
      } catch (error) {
        if (!cut.signal.aborted || watching.aborted) throw error;
        return { notes: markRead(held.splice(0)) };
      } finally {
        waits.delete(notice);
        passOn();
      }
    },
    async close() {
      closed.abort();
      // A message that is still on its way adds its own report.
      await Promise.all(underWay);
      return Promise.all(underWay);
    },
  };
}
