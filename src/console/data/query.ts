import { useEffect, useState } from "preact/hooks";
import { changes, Failure, type InputOf, type OperationName, type OutputOf, read } from "./api.ts";

export interface Query<Reply> {
  data?: Reply;
  error?: unknown;
}

interface Options {
  /** The least time between two readings, for one that costs more. */
  restMs?: number;
  /** Keeps the old reply on the page while that of a new input is on its way. */
  keep?: boolean;
}

const PASSING = ["unreachable", "unavailable", "rate_limited"];
const RETRY_MS = 3000;

/** An operation's reply, read again whenever its goal changes. One reading runs at a time, so an old one never wins. */
export function useQuery<Name extends OperationName>(
  name: Name,
  input: InputOf<Name> | null,
  { restMs = 0, keep }: Options = {},
): Query<OutputOf<Name>> {
  const key = JSON.stringify([name, input]);
  const [state, setState] = useState<Query<OutputOf<Name>> & { key?: string }>({});

  useEffect(() => {
    if (!input) return;
    const { goal } = input as { goal?: string };
    let [stale, reading, left] = [false, false, false];

    async function readOnce(given: InputOf<Name>): Promise<number> {
      try {
        const data = await read(name, given);
        if (!left) setState({ key, data });
        return restMs;
      } catch (error) {
        // What was shown stays through an outage, but not once the right to see it has gone.
        const passing = error instanceof Failure && PASSING.includes(error.code);
        if (!left) setState((old) => (passing && old.key === key && old.data ? old : { key, error }));
        stale ||= passing;
        return passing ? RETRY_MS : restMs;
      }
    }

    async function refresh(given: InputOf<Name>): Promise<void> {
      stale = true;
      if (reading) return;
      reading = true;
      while (stale && !left) {
        stale = false;
        const rest = await readOnce(given);
        await new Promise((resolve) => setTimeout(resolve, rest));
      }
      reading = false;
    }

    void refresh(input);
    const unlisten = changes.listen((goals) => {
      if (!goals || (goal ? goals.includes(goal) : goals.length > 0)) void refresh(input);
    });
    return () => {
      left = true;
      unlisten();
    };
  }, [key]);

  return state.key === key || keep ? state : {};
}

/** The titles of the todos that a list names only by id. */
export function useTitles(goal: string, ids: readonly (string | null)[]): Map<string, string> {
  const todos = [...new Set(ids.filter((id) => id !== null))].slice(0, 200);
  const { data } = useQuery("todo.titles", todos.length > 0 ? { goal, todos } : null, { keep: true, restMs: 5000 });
  return new Map(data?.todos.map(({ id, title }) => [id, title]));
}
