/** What people are promised, judged from the calls and the history. It reads none of the kernel's own bookkeeping. */
import { isDeepStrictEqual } from "node:util";

const MAX_PASSED_OVER = 20;
const REVIEW_RANK = [null, "agent", "person"];

export class BrokenPromise extends Error {}

function hold(kept: unknown, promise: string): void {
  if (!kept) throw new BrokenPromise(promise);
}

const byId = (rows, id) => rows.find((row) => row.id === id);

function stillHas(todo, field, value, now): boolean {
  if (field === "requires") return value.every((kind) => todo.requires.includes(kind));
  if (field === "review") return REVIEW_RANK.indexOf(todo.review) >= REVIEW_RANK.indexOf(value);
  if (field === "not_before") return new Date(value) <= now || todo.not_before?.toISOString() === value;
  return isDeepStrictEqual(todo[field], value);
}

function isReady(todo, now): boolean {
  return todo.status === "todo" && todo.waiting_on.length === 0 && !(todo.not_before > now);
}

/** Returns the judge of each accepted call. */
export function referee(turnLimit: number) {
  const books = new Map();
  const endedGrants = new Set();

  function bookOf(todo) {
    const blank = { set: {}, owed: new Set(), personAsked: false, turns: 0, passedOver: 0, theirs: false };
    if (!books.has(todo)) books.set(todo, blank);
    return books.get(todo);
  }

  function noteOwnersCall({ name, input: { todo: id, ...fields }, reply, before, after }) {
    const book = bookOf(reply.todo?.id);
    const was = byId(before.todo, id);
    if (name === "todo.add") book.theirs = true;
    if (name === "todo.add" || name === "todo.edit") Object.assign(book.set, fields);
    if (name === "todo.reopen") book.owed.clear();
    if (name === "todo.reopen" && was.stage !== "open") book.turns = 0;
    if (
      name === "todo.edit" &&
      ["check", "requires"].some((field) => !isDeepStrictEqual(was[field], reply.todo[field]))
    ) {
      book.owed.clear();
    }
    if (name === "todo.edit" && fields.priority && was.review_gate) {
      hold(reply.todo.gates.includes(was.review_gate), "a change of priority keeps a review");
    }
    if (name === "todo.cancel" || name === "lease.revoke") {
      for (const gate of before.gate) if (gate.todo === id && gate.answer) endedGrants.add(gate.id);
    }
    if (fields.carry_on)
      hold(byId(after.todo, reply.gate.todo).rejections.includes(reply.gate.id) === false, "carry_on blocks nothing");
  }

  function judgeDone(todo, book, { actor_kind }, { evidence, todo: todos }) {
    const latest = (kind) => evidence.findLast((row) => row.todo === todo.id && row.kind === kind && row.passed);
    const { check, requires = [], review, depends_on = [] } = book.set;
    hold([...requires, ...(check ? [check] : [])].every(latest), "done has the evidence that a person asked for");
    hold(book.owed.size === 0, "done has a pass for every failure");
    hold(actor_kind === "person" || (!book.personAsked && review !== "person"), "done has the person's review");
    hold(
      depends_on.every((id) => byId(todos, id).stage === "done"),
      "done waits for what a person put first",
    );
  }

  function judgeBeginning(book, { at }, before) {
    hold(book.turns < turnLimit, "a person is asked before a todo takes more than its turns");
    if (book.theirs) return;
    for (const other of before.todo.filter((row) => bookOf(row.id).theirs && isReady(row, at))) {
      hold(++bookOf(other.id).passedOver <= MAX_PASSED_OVER, "a person's todo is passed over at most 20 times");
    }
  }

  function noteEvidence(book, row, after) {
    const current = after.ref.find(({ id }) => id === row.ref)?.revision;
    if (!row.passed && byId(after.turn, row.turn).kind !== "review") book.owed.add(row.kind);
    if (row.passed && (!row.ref || row.revision === current)) book.owed.delete(row.kind);
  }

  function noteEnding(book, turn, after) {
    const didNothing = turn.reason === "provider" && !after.evidence.some((row) => row.turn === turn.id);
    if (!didNothing) Object.assign(book, { turns: book.turns + 1, passedOver: 0 });
  }

  function followEvent(event, before, after) {
    const [todo, book] = [byId(after.todo, event.todo), bookOf(event.todo)];
    switch (event.type) {
      case "evidence.added":
        return noteEvidence(
          book,
          after.evidence.find(({ seq }) => seq === event.seq),
          after,
        );
      case "turn.began":
        return judgeBeginning(book, event, before);
      case "turn.finished":
      case "lease.expired":
      case "lease.revoked":
        return noteEnding(book, byId(after.turn, event.data.turn), after);
      case "gate.asked":
        book.personAsked ||= event.data.kind === "review";
        if (event.actor_kind === "service") book.turns = 0;
        return;
      case "todo.cancelled": {
        const asksNothing = Object.keys(book.set).length === 0 && !book.personAsked;
        return hold(event.actor_kind === "person" || asksNothing, "a person's condition is not lost");
      }
      case "todo.done":
        return judgeDone(todo, book, event, after);
    }
  }

  return (call) => {
    const { byOwner, name, input, reply, before, after } = call;
    if (byOwner) noteOwnersCall(call);
    for (const event of after.event.slice(before.event.length)) followEvent(event, before, after);
    for (const todo of after.todo) {
      const kept = ([field, value]) => stillHas(todo, field, value, after.goal.updated_at);
      hold(Object.entries(bookOf(todo.id).set).every(kept), "a person's condition is not lost");
      hold(!todo.reserved_capability, "no todo is reserved for a capability that nobody has");
    }
    if (name === "grant.use") {
      hold(!endedGrants.has(input.gate), "a grant ends when its todo is cancelled or taken back");
      hold(byId(after.gate, input.gate).answer.option !== "no", "a no grants nothing");
    }
    if (input.usd === 500) hold(reply.quota.usd_used >= 500, "a turn that outlasts the window is charged");
  };
}
