/** Plays random scripts, and checks the invariants after every step. */
import fc from "fast-check";
import { expect } from "vitest";
import { AGENTS, QUOTA, script } from "./commands.ts";
import { canClaim, evidenceModel, nextTodo, overlap, slotsUsed } from "./model.ts";

/** Plays one script on a new goal, and adds to `reached` each refusal, reason and event that it meets. */
async function play(world, commands, reached) {
  let now = world.now();
  const story = await world.newGoal({ quota: QUOTA });
  const as =
    (actor) =>
    (name, input = {}) =>
      world.call(name, { goal: story.goal, ...input }, actor).catch((error) => {
        expect(error.status, error.message).toBeLessThan(500);
        reached.add(error.code);
        return { refused: error.code };
      });
  const owner = as({ kind: "person", id: story.owner.id, via: "api" });
  const agents = [];
  for (const capabilities of AGENTS) {
    const { id } = await story.agent({ capabilities });
    agents.push({ id, capabilities, call: as({ kind: "agent", id }), holds: [] });
  }
  const evidence = evidenceModel();
  const fences = new Map();
  const back = (list, index) => list.at(-1 - (index % list.length));
  let state = { todos: [], turns: [], gates: [], goal: { status: "active" }, now };

  const halted = () =>
    state.goal.status !== "active" || state.gates.some(({ status, blocks }) => status === "open" && blocks === "goal");
  const couldOpen = (agent) =>
    !halted() &&
    !state.todos.some(({ holder }) => holder === agent.id) &&
    slotsUsed(state, QUOTA.window_seconds) < QUOTA.slots;

  function took(agent, { todo, turn, lease }) {
    expect(lease.fence, "fences only rise").toBeGreaterThan(fences.get(todo.id) ?? 0);
    fences.set(todo.id, lease.fence);
    agent.holds.push({ todo: todo.id, turn: turn.id, fence: lease.fence, until: Date.parse(lease.expires_at) });
  }

  /** A write under one of the agent's leases, present or past. It may succeed only under a live one. */
  async function write({ agent: index, hold: which, evidence: rows = [] }, name, input) {
    const busy = agents.filter(({ id }) => state.todos.some(({ holder }) => holder === id));
    const agent = (which === 0 && back(busy, index)) || agents[index];
    const hold = back(agent.holds, which);
    if (!hold) return {};
    const open = state.turns.some(({ id, outcome }) => id === hold.turn && outcome === null);
    const reply = await agent.call(name, input(hold));
    expect(reply.refused === "lease_lost", "a stale holder cannot write").toBe(!open || hold.until <= now);
    if (!reply.refused) evidence.add(hold.todo, rows);
    if (reply.lease) hold.until = Date.parse(reply.lease.expires_at);
    return reply;
  }

  const steps = {
    add: ({ fields, after }) =>
      owner("todo.add", {
        title: "Work",
        ...fields,
        depends_on:
          after === undefined
            ? []
            : state.todos
                .slice(-1 - after)
                .slice(0, 1)
                .map(({ id }) => id),
      }),
    async begin({ agent: index, ttl, resume }) {
      const agent = agents[index];
      const advice = await agent.call("quota.should-run");
      reached.add(advice.reason);
      if (advice.reason !== "own_lease") {
        expect(advice.should_run ? advice.todo.id : undefined, "the next todo").toBe(
          couldOpen(agent) ? nextTodo(state, agent)?.id : undefined,
        );
      }
      const reply = await agent.call("todo.claim", { ttl_seconds: ttl, resume });
      const expected =
        advice.reason === "own_lease" && !resume ? "lease_held" : advice.should_run ? advice.todo.id : advice.reason;
      expect(reply.refused ?? reply.todo.id, "advice agrees with the claim").toBe(expected);
      if (reply.lease) took(agent, reply);
    },
    async claim({ agent: index, ttl, todo: which }) {
      const [agent, todo] = [agents[index], back(state.todos, which)];
      const reply = await agent.call("todo.claim", { todo: todo.id, ttl_seconds: ttl });
      expect(!reply.refused, "a named claim").toBe(couldOpen(agent) && canClaim(state, agent, todo));
      if (reply.lease) took(agent, reply);
    },
    update: (step) => write(step, "todo.update", ({ todo, fence }) => ({ todo, fence, evidence: step.evidence })),
    finish: (step) =>
      write(step, "turn.finish", ({ turn }) => ({
        turn,
        outcome: step.outcome,
        evidence: step.evidence,
        handoff: { summary: "Why" },
      })),
    renew: (step) => write(step, "lease.renew", ({ todo, fence }) => ({ todo, fence, ttl_seconds: step.ttl })),
    release: (step) => write(step, "todo.release", ({ todo, fence }) => ({ todo, fence })),
    spend: ({ agent }) => agents[agent].call("quota.spend-slot"),
    ask: ({ agent, question, blocks, deadline }) =>
      agents[agent].call("gate.ask", { question, blocks, deadline_seconds: deadline }),
    answer({ gate: which, yes }) {
      const open = state.gates.filter(({ status }) => status === "open");
      const gate = (which === 0 && open[0]) || back(state.gates, which);
      return gate && owner("gate.answer", { gate: gate.id, option: gate.options.at(yes ? 0 : -1).id, comment: "So" });
    },
    withdraw: ({ gate }) => state.gates.length > 0 && owner("gate.withdraw", { gate: back(state.gates, gate).id }),
    refresh: ({ revision }) =>
      owner("state.refresh", { revisions: { main: revision } }).then(() => evidence.moveTo(revision)),
    owner: ({ verb, todo }) =>
      owner(verb, {
        todo: back(state.todos, todo).id,
        ...(verb === "todo.edit" && { title: `Edited ${state.turns.length}` }),
      }),
    status: ({ verb }) => owner(verb),
    async wait({ seconds }) {
      now += seconds * 1000;
      await world.shift(seconds);
    },
  };

  let after_seq = 0;
  for (const step of commands) {
    await steps[step.type](step);
    const replies = await Promise.all([
      owner("goal.get"),
      ...["todo", "turn", "gate"].map((noun) => owner(`${noun}.list`, { limit: 200 })),
      owner("event.list", { after_seq }),
    ]);
    const before = state;
    const { events, ...seen } = Object.assign({}, ...replies);
    state = { ...seen, now };
    for (const { seq, type, todo } of events) {
      expect(seq, "the history has no gap").toBe(++after_seq);
      if (["todo.edited", "todo.reopened", "review.sent_back"].includes(type)) evidence.unsettle(todo);
      reached.add(type);
    }
    check(before, state, evidence);
  }
}

function check(before, state, evidence) {
  const { todos, turns, gates, goal } = state;
  const open = turns.filter(({ outcome }) => outcome === null);
  expect(new Set(open.map(({ todo }) => todo)).size, "one live lease per todo").toBe(open.length);
  expect(new Set(open.map(({ agent }) => agent)).size, "one open turn per agent").toBe(open.length);

  const held = todos.filter(({ holder }) => holder);
  expect(held.length).toBe(open.length);
  for (const todo of held) {
    expect(Date.parse(todo.lease_expires_at), "a lease ends by the clock").toBeGreaterThan(state.now);
    expect(
      held.some((other) => other !== todo && overlap(todo, other)),
      "no overlapping scopes",
    ).toBe(false);
  }

  expect(goal.quota.slots_used).toBe(slotsUsed(state, QUOTA.window_seconds));
  expect(goal.quota.slots_used, "no slot overdrawn").toBeLessThanOrEqual(QUOTA.slots);
  for (const [status, count] of Object.entries(goal.counts))
    expect(todos.filter((todo) => todo.status === status)).toHaveLength(count);

  for (const todo of todos.filter(({ status }, index) => status === "done" && before.todos[index]?.status !== "done")) {
    expect(evidence.proves(todo), "no done without fresh proof").toBe(true);
    expect(
      gates.some(({ status, blocks, todo: over }) => status === "open" && (over === todo.id || blocks === "goal")),
      "no done under a gate",
    ).toBe(false);
  }
  for (const [index, { status, answer }] of before.gates.entries()) {
    if (status !== "open") expect(gates[index], "one answer per gate").toMatchObject({ status, answer });
  }
}

/** How many scripts to play in memory. */
export const RUNS = Number(process.env.PROPERTY_RUNS ?? 100);

const RULES = [
  "todo.done",
  "lease.expired",
  "turn.resumed",
  "review.accepted",
  "lease_held",
  "lease_lost",
  "quota_exhausted",
  "evidence_stale",
  "evidence_required",
  "already_answered",
  "scope_conflict",
  "gate_open",
];

/**
 * `worldFor` gives each run its `{ newGoal, call, now, shift }`. That clock must stand still between moves, so that a
 * lease can be tested at the very millisecond of its end. Returns the rules that no run came near.
 */
export async function playScripts(worldFor, numRuns) {
  const seed = Number(process.env.PROPERTY_SEED ?? 2026);
  const reached = new Set();
  const property = fc.asyncProperty(script, (commands) => play(worldFor(), commands, reached));
  await fc.assert(property, { seed, numRuns, unbiased: true, endOnFailure: true });
  return RULES.filter((rule) => !reached.has(rule));
}
