/** The rules again, written naively over whole lists and sharing no code with the kernel. */

/** Remembers all evidence, and marks it stale by hand when something moves. */
export function evidenceModel() {
  const all = [];
  const seen = new Set();
  let current;

  function moveTo(revision) {
    if (revision !== current) for (const row of all) if (row.ref) row.stale = true;
    current = revision;
    seen.add(revision);
  }

  return {
    moveTo,
    add(todo, evidence) {
      for (const row of evidence) {
        if (row.ref && !seen.has(row.revision)) moveTo(row.revision);
        all.push({ ...row, todo, stale: Boolean(row.ref) && row.revision !== current });
      }
    },
    unsettle(todo) {
      for (const row of all) if (row.todo === todo && !row.ref) row.stale = true;
    },
    proves({ id, requires }) {
      const own = all.filter(({ todo, kind }) => todo === id && kind !== "review");
      const countsAmong = (rows, row) => row.ref || !row.passed || !rows.some(({ ref }) => ref);
      // A bare pass that counted when it came has replaced a failure for good, even if it proves nothing now.
      const counted = own.filter((row, at) => countsAmong(own.slice(0, at), row));
      const latest = [...new Map(counted.map((row) => [row.kind, row])).values()];
      const fresh = latest.filter((row) => !row.stale && countsAmong(own, row));
      return (
        fresh.length > 0 &&
        fresh.every(({ passed }) => passed) &&
        requires.every((kind) => fresh.some((row) => row.kind === kind))
      );
    },
  };
}

export function overlap(one, other) {
  const segments = (scope) => scope.split("/").filter((segment) => segment !== "**");
  return one.write_scope.some((a) =>
    other.write_scope.some((b) => segments(a).every((segment, index) => segment === (segments(b)[index] ?? segment))),
  );
}

/** A turn that outlasted the window is charged as of its end. */
export function slotsUsed({ turns, now }, windowSeconds) {
  const window = windowSeconds * 1000;
  const times = turns.map(({ began_at, ended_at }) => [Date.parse(began_at), Date.parse(ended_at)]);
  return times.filter(([began, ended]) => (ended - began >= window ? ended : began) > now - window).length;
}

export function canClaim({ todos, turns, now }, agent, todo) {
  const authored = turns.some((turn) => turn.todo === todo.id && turn.agent === agent.id && turn.kind !== "review");
  return (
    (todo.status === "todo" || (todo.status === "review" && todo.gates.length === 0 && !authored)) &&
    todo.depends_on.every((id) => todos.find((other) => other.id === id).status === "done") &&
    !(todo.not_before && Date.parse(todo.not_before) > now) &&
    todo.capabilities.every((capability) => agent.capabilities.includes(capability)) &&
    !todos.some((other) => other.holder && overlap(todo, other))
  );
}

export function nextTodo(state, agent) {
  const workedLast = ({ id }) => {
    const index = state.turns.findLastIndex(({ todo, kind }) => todo === id && kind !== "review");
    return state.turns[index]?.agent === agent.id ? index : -1;
  };
  return state.todos
    .filter((todo) => canClaim(state, agent, todo))
    .toSorted((a, b) => a.priority.localeCompare(b.priority) || workedLast(b) - workedLast(a))[0];
}
