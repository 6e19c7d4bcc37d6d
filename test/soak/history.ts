import { type Call, listAll } from "../support/http.ts";
import type { Entry, Json } from "./ledger.ts";
import type { Attempt, Team } from "./owners.ts";

/** One goal, twice: as its clients were told, and as the service now tells it. The checks compare the two. */
export interface Account extends Team {
  told: Entry[];
  attempts: Attempt[];
  todos: Json[];
  turns: Json[];
  gates: Json[];
  events: Json[];
  evidence: Json[];
}

export interface Violation {
  kind: string;
  detail: string;
}

/** Reads through the public API alone, so that the checks share no code and no query with what they check. */
export async function readAccount(call: Call, team: Team, entries: Entry[], attempts: Attempt[]): Promise<Account> {
  const { goal } = team;
  const list = (noun: string) => listAll(call, `${noun}.list`, `${noun}s`, { goal });
  const [todos, turns, gates, events] = await Promise.all([list("todo"), list("turn"), list("gate"), list("event")]);
  const evidence = [];
  for (const { id } of todos) evidence.push(...(await listAll(call, "evidence.list", "evidence", { goal, todo: id })));
  return {
    ...team,
    told: entries.filter(({ request }) => request.goal === goal),
    attempts,
    todos,
    turns,
    gates,
    events,
    evidence,
  };
}

export const acknowledged = ({ told }: Account, ...operations: string[]) =>
  told.filter(({ status, operation }) => status === 200 && operations.includes(operation));

/** A resumed turn is the same turn: its id only gains its new fence. */
export const turnKey = (id: string) => id.replace(/-\d+$/, "");

export function groupBy<T>(items: T[], key: (item: T) => string): (key: string) => T[] {
  const groups = new Map<string, T[]>();
  for (const item of items) groups.set(key(item), [...(groups.get(key(item)) ?? []), item]);
  return (wanted) => groups.get(wanted) ?? [];
}
