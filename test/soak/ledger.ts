import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Answer, post } from "../support/http.ts";

export type Json = Answer["body"];

/** One thing that a client asked, and what it was finally told. */
export interface Entry {
  who: string;
  operation: string;
  request: Json;
  key: string;
  status: number;
  reply: Json;
  /** Positions in one sequence for all clients: what was told before another was sent happened before it. */
  sent: number;
  told: number;
  /** The database's clock was at least this when it was first sent. */
  sentAt: number;
}

export interface Client {
  id: string;
  /** Repeats the call under one key, at either service, until it gets a definite answer. */
  call(operation: string, request: object, key?: string): Promise<Entry>;
}

const PATIENCE_MS = 120_000;

export function createLedger(urls: string[], now: () => number) {
  const entries: Entry[] = [];
  let position = 0;

  async function insist(token: string, operation: string, request: object, key: string): Promise<Answer> {
    const giveUp = Date.now() + PATIENCE_MS;
    for (let attempt = position; Date.now() < giveUp; attempt++) {
      const answer = await post(urls[attempt % urls.length] ?? "", token, operation, request, key).catch(
        () => undefined,
      );
      if (answer && answer.status !== 503) return answer;
      await sleep(attempt % 2 ? 0 : 60);
    }
    throw new Error(`${operation} got no definite answer in ${PATIENCE_MS / 1000} s.`);
  }

  const client = (id: string, token: string): Client => ({
    id,
    async call(operation, request, key = randomUUID()) {
      const [sent, sentAt] = [position++, now()];
      const { status, body } = await insist(token, operation, request, key);
      // The script and the service disagree about the API, so the run would prove nothing.
      if (status < 409 && status !== 200) throw new Error(`${id}: ${operation} got ${status}: ${JSON.stringify(body)}`);
      const { brief: _unused, ...reply } = body;
      const entry = { who: id, operation, request, key, status, reply, sent, sentAt, told: position++ };
      entries.push(entry);
      return entry;
    },
  });

  return { entries, client };
}
