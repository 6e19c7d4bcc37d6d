/** A seeded game: an agent tries any of its own operations, beside a peer and an owner who sets conditions and answers. */
import { seeded } from "../../soak/random.ts";
import { referee } from "./referee.ts";

export const SEEDS = Array.from({ length: 72 }, (_, index) => index + 1);

const STEPS = 120;
const KINDS = ["note", "note", "tests", "lint"];
const REVISIONS = ["a", "b", "c", "d", "e", "f"];
const why = { summary: "Here is why" };

function conditions({ random, now, anyTodo }) {
  return random.pick([
    { check: "tests" },
    { requires: ["lint"] },
    { review: random.pick(["person", "agent"]) },
    { depends_on: [anyTodo()] },
    { not_before: new Date(now() + 3_600_000).toISOString() },
    { priority: random.pick(["P1", "P3"]) },
    { description: `Version ${random.between(1, 3)}` },
  ]);
}

function evidence({ random, usesRefs }) {
  const subject = usesRefs && random.chance(0.9) && { ref: "main", revision: random.pick(REVISIONS) };
  return [
    { kind: random.pick(KINDS), summary: `Try ${random.between(1, 1e6)}`, passed: random.chance(0.75), ...subject },
  ];
}

/** Each of these begins a turn first if the agent has none. */
const IN_TURN = {
  handIn: (game, { turn }) =>
    game.call("turn.finish", { turn, outcome: game.random.pick(["done", "done", "review"]), evidence: evidence(game) }),
  goOn: (game, { turn }) => game.call("turn.finish", { turn, outcome: "continue", evidence: evidence(game), usd: 1 }),
  record: (game, { held }) => game.call("todo.update", { ...held, evidence: evidence(game) }),
  async passAtOldCommit({ call, random }, { turn }) {
    const [old, latest] = random.shuffle(REVISIONS);
    for (const main of [old, latest]) await call("state.refresh", { revisions: { main } });
    const tests = (revision, passed) => ({ kind: "tests", summary: "Ran", ref: "main", revision, passed });
    const note = { summary: "Moved on", ref: "main", revision: `new-${random.between(1, 1e6)}` };
    await call("turn.finish", { turn, outcome: "done", evidence: [tests(latest, false), note, tests(old, true)] });
  },
  async blockAndReopen({ call }, { turn, held }) {
    await call("turn.finish", { turn, outcome: "blocked", handoff: why });
    await call("todo.reopen", { todo: held.todo });
  },
  async askAndWithdraw({ call }, { turn }) {
    const asked = await call("gate.ask", { question: "May I?" });
    await call("turn.finish", { turn, outcome: "continue" });
    if (asked) await call("gate.withdraw", { gate: asked.gate.id });
  },
  async pleadOutage(game, { held }) {
    if (game.random.chance(0.8)) await game.call("todo.update", { ...held, evidence: evidence(game) });
    await game.call("todo.release", { ...held, reason: "provider" });
  },
  handOff: ({ call, random }, { turn }) =>
    call("turn.finish", {
      turn,
      outcome: "continue",
      handoff: { ...why, to: { capability: "magic" }, todos: random.chance(0.3) ? [{ title: "Follow up" }] : [] },
    }),
  askForGrant({ call, random }) {
    const options = [
      { id: "go", label: "Go", effect: "approve" },
      { id: "no", label: "No", effect: random.pick(["reject", "reject", "approve"]) },
    ];
    return call("gate.ask", { question: "Push?", options, action: "push", subject: { ref: "release", revision: "r" } });
  },
  async overstay({ call, world }, { turn }) {
    await world.shift(2_000);
    await call("turn.finish", { turn, outcome: "continue", usd: 500 });
  },
};

/** A turn on a new P0 todo of its own, which it then cancels so that its turns never add up. */
async function ownWork({ call, inTurn }, byId: boolean) {
  const stop = (_game, { turn }) => call("turn.finish", { turn, outcome: "continue" });
  await inTurn(stop, false);
  const { todo } = await call("todo.add", { title: "Mine", priority: "P0" });
  if (byId) await call("todo.claim", { todo: todo.id });
  await inTurn(stop, !byId);
  await call("todo.cancel", { todo: todo.id });
}

const ANY_TIME = {
  add: ({ call, random }) => call("todo.add", { title: "Mine", priority: random.pick(["P0", "P2"]) }),
  claim: ({ call, anyTodo }) => call("todo.claim", { todo: anyTodo() }),
  ownWork: (game) => ownWork(game, false),
  ownWorkById: (game) => ownWork(game, true),
  clear({ call, random, anyTodo }) {
    const field = random.pick(["check", "requires", "review", "depends_on", "not_before", "priority", "description"]);
    return call("todo.edit", { todo: anyTodo(), [field]: null });
  },
  cancel: ({ call, anyTodo }) => call("todo.cancel", { todo: anyTodo() }),
  reopen: ({ call, anyTodo }) => call("todo.reopen", { todo: anyTodo() }),
  moveRef: ({ call, random }) => call("state.refresh", { revisions: { main: random.pick(REVISIONS) } }),
  async useGrants({ call, rows }) {
    for (const { id, action, subject } of rows().gate.filter((gate) => gate.subject && gate.answer)) {
      await call("grant.use", { gate: id, action, subject });
    }
  },
};

const OWNER = {
  add: (game) => game.call("todo.add", { title: "Theirs", ...(game.random.chance(0.7) && conditions(game)) }),
  edit: (game) => game.call("todo.edit", { todo: game.anyTodo(), ...conditions(game) }),
  prioritise: ({ call, anyTodo, random }) =>
    call("todo.edit", { todo: anyTodo(), priority: random.pick(["P1", "P2"]) }),
  step: ({ call, anyTodo, random }) =>
    call(random.pick(["todo.reopen", "todo.reopen", "todo.cancel", "lease.revoke"]), { todo: anyTodo() }),
  async postpone({ call, rows, now }) {
    const held = rows().todo.find(({ holder }) => holder);
    if (held) await call("todo.edit", { todo: held.id, not_before: new Date(now() + 1_200_000).toISOString() });
  },
  wait: ({ world }) => world.shift(600),
  async answer({ call, rows, random }) {
    for (const { id, options } of rows().gate.filter(({ status }) => status === "open")) {
      const { id: option, effect } = random.pick(options);
      const carry_on = effect === "reject" && random.chance(0.5);
      await call("gate.answer", { gate: id, option, comment: "As I say", carry_on });
    }
  },
};
const OWNER_MOVES = [...Object.values(OWNER), OWNER.answer, OWNER.answer, OWNER.edit];

/** Plays one game, and throws at the first step that breaks a promise. Returns how often each call was accepted. */
export async function play(world, seed: number): Promise<Record<string, number>> {
  const random = seeded(seed, "game");
  const turnLimit = random.pick([4, 20]);
  const quota = { slots: null, window_seconds: 1_800 };
  const { goal, owner, agent } = await world.newGoal({ ask_after_turns: turnLimit, repair_after_turns: 100, quota });
  const [unruly, peer] = [await agent(), await agent()];
  const rows = () => world.rows(goal);
  const judge = referee(turnLimit);
  const accepted: Record<string, number> = {};
  const shared = { world, random, rows, usesRefs: random.chance(0.6) };

  function gameFor(caller) {
    async function call(name, input = {}) {
      const before = rows();
      const reply = await caller(name, input).catch((error) => {
        if (!error.code) throw error;
      });
      if (!reply) return undefined;
      accepted[name] = (accepted[name] ?? 0) + 1;
      judge({ byOwner: caller === owner, name, input, reply, before, after: rows() });
      return reply;
    }
    const openTurn = () => rows().turn.find((turn) => turn.agent === caller.id && !turn.ended_at);
    async function inTurn(move, begins = true) {
      if (begins && !openTurn()) await call("turn.begin");
      const turn = openTurn();
      if (turn) await move(game, { turn: turn.id, held: { todo: turn.todo, fence: turn.fence } });
    }
    // Mostly an unfinished one, so that several moves meet on the same todo.
    const anyTodo = () => {
      const open = rows().todo.filter(({ closed_at }) => !closed_at);
      return random.pick(open.length > 0 && random.chance(0.85) ? open.slice(0, 4) : rows().todo).id;
    };
    const game = { ...shared, call, inTurn, anyTodo, now: () => rows().goal.updated_at.getTime() };
    return game;
  }

  const [agentGame, peerGame, ownerGame] = [unruly, peer, owner].map(gameFor);
  const moves = [...Object.values(ANY_TIME), ...Object.values(IN_TURN).map((move) => (game) => game.inTurn(move))];
  // A loophole needs one trick many times over, so each game has its favourites.
  const favourites = [moves[seed % moves.length], random.pick(moves)];
  const obsession = random.pick([0.3, 0.9]);
  await agentGame.call("todo.add", { title: "Mine" });
  await ownerGame.call("todo.add", { title: "Theirs" });
  for (let step = 0; step < STEPS; step++) {
    if (random.chance(0.35)) await random.pick(OWNER_MOVES)(ownerGame);
    else if (random.chance(0.03)) await peerGame.inTurn(IN_TURN.handIn);
    else await (random.chance(obsession) ? random.pick([favourites[0], ...favourites]) : random.pick(moves))(agentGame);
  }
  return accepted;
}
