import type { Loaded } from "../../kernel/draft.ts";
import { gates } from "./gates.ts";
import { andThen, type Load, together } from "./load.ts";
import { refs } from "./refs.ts";
import { reviewable, todos } from "./todos.ts";
import { turns } from "./turns.ts";

function absent(wanted: readonly (string | null | undefined)[], loaded: readonly { id: string }[] = []): string[] {
  const have = new Set(loaded.map(({ id }) => id));
  return [...new Set(wanted)].filter((id) => id != null).filter((id) => !have.has(id));
}

/** The todos that the loaded gates and open turns are about. */
export function withTodos(load: Load): Load {
  return andThen(load, (loaded) => {
    const open = loaded.turns?.filter((turn) => turn.ended_at === null) ?? [];
    return todos(
      absent(
        [...(loaded.gates ?? []), ...open].map(({ todo }) => todo),
        loaded.todos,
      ),
    );
  });
}

function aroundTodos(loaded: Loaded): Load {
  const all = loaded.todos ?? [];
  const refNames = [
    ...all.flatMap((todo) => [...todo.proof, ...todo.review_basis].map(({ ref }) => ref)),
    ...(loaded.gates ?? []).map(({ subject }) => subject?.ref),
  ];
  return together(
    turns(
      absent(
        all.map(({ turn }) => turn),
        loaded.turns,
      ),
    ),
    gates(
      absent(
        all.flatMap((todo) => [...todo.gates, todo.review_gate]),
        loaded.gates,
      ),
    ),
    refs(absent(refNames, loaded.refs)),
    todos(
      absent(
        all.flatMap((todo) => [...todo.not_by, todo.beats?.todo]),
        all,
      ),
    ),
    reviewable(all.filter(({ review, stage }) => review === "agent" || stage === "review").map(({ id }) => id)),
  );
}

/** All that a rule may need in order to change the loaded todos: their turns, open gates, refs, rivals and reviewers. */
export function withSurroundings(load: Load): Load {
  return andThen(withTodos(load), aroundTodos);
}
