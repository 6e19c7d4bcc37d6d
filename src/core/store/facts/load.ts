import type { Loaded } from "../../kernel/draft.ts";
import type { Actor } from "../../kernel/model.ts";
import { notFound } from "../../kernel/refusal.ts";
import type { Sql } from "../sql.ts";

export interface Scope {
  sql: Sql;
  goal: string;
  actor: Actor;
}

/**
 * Loads a bounded set of facts. The queries that it starts before its first `await` share one round trip.
 * A list of ids goes in as `unnest((select $1))`: a planner that can see its length plans the query afresh on every call.
 * Each row is then fetched by `lateral (... limit 1)`, which stays an index probe whatever the statistics say.
 */
export interface Load {
  (scope: Scope): Promise<Loaded>;
  /** It starts all of its queries at once, so a read can end its transaction in the same round trip. */
  isOneTrip?: boolean;
}

export const nothing: Load = async () => ({});

function merge(parts: readonly Loaded[]): Loaded {
  const all: Record<string, unknown> = {};
  for (const part of parts) {
    for (const [name, value] of Object.entries(part)) {
      const earlier = all[name];
      all[name] = Array.isArray(earlier) ? earlier.concat(value) : (value ?? earlier);
    }
  }
  return all;
}

/** Waits for every load, even when one fails, so that none is still talking when the transaction ends. */
export function together(...loads: (Load | false | null | undefined | "")[]): Load {
  return async (scope) => {
    const results = await Promise.allSettled(loads.map((load) => (load || nothing)(scope)));
    return merge(
      results.map((result) => {
        if (result.status === "rejected") throw result.reason;
        return result.value;
      }),
    );
  };
}

/** A second round trip, taken only if the first shows a need for it. */
export function andThen(first: Load, second: (loaded: Loaded, scope: Scope) => Load | false | undefined): Load {
  return async (scope) => {
    const loaded = await first(scope);
    const more = second(loaded, scope);
    return more ? merge([loaded, await more(scope)]) : loaded;
  };
}

export function requireAll(noun: string, ids: readonly string[], rows: readonly { id: string }[]): void {
  const found = new Set(rows.map(({ id }) => id));
  const missing = ids.find((id) => !found.has(id));
  if (missing !== undefined) throw notFound(noun, missing);
}
