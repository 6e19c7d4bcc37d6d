import { expect, test } from "vitest";
import { numbered, withKanban } from "../../features/kanban/harness.ts";
import { seeded } from "../../soak/random.ts";
import { why } from "../../support/story.ts";

const world = withKanban();
/** For a longer search: KANBAN_SEEDS=1,2,3 npx vitest run test/e2e/kanban/random.test.ts */
const SEEDS = process.env.KANBAN_SEEDS?.split(",").map(Number) ?? [12];
const STEPS = 150;

function kernelCommands({ owner, agents, goals }, { pick, between, chance }) {
  const turns = new Map();
  const evidence = () => [
    {
      summary: `Ran ${between(1, 99)}`,
      passed: chance(0.9),
      ...(chance(0.6) && { ref: "r", revision: `${between(1, 9)}` }),
    },
  ];
  async function onTodo(name, body) {
    const goal = pick(goals);
    await owner(name, { goal, todo: pick((await owner("todo.list", { goal })).todos).id, ...body });
  }
  async function work() {
    const [agent, goal] = [pick(agents), pick(goals)];
    const held = turns.get(`${agent.id} ${goal}`);
    turns.set(`${agent.id} ${goal}`, undefined);
    if (!held) {
      const { turn } = await agent(pick(["turn.begin", "todo.claim"]), { goal, ttl_seconds: pick([40, 4000]) });
      return turns.set(`${agent.id} ${goal}`, turn);
    }
    if (chance(0.3)) await agent("gate.ask", { goal, question: `May I ${between(1, 99)}?` });
    const outcome = pick(["done", "done", "continue", "review", "blocked"]);
    return agent("turn.finish", { goal, turn: held.id, outcome, evidence: evidence(), handoff: why });
  }
  async function answer() {
    const goal = pick(goals);
    const gate = pick((await owner("gate.list", { goal, status: "open" })).gates);
    if (gate) await owner("gate.answer", { goal, gate: gate.id, option: pick(gate.options).id, comment: "So" });
  }
  async function addDependent() {
    const goal = pick(goals);
    const depends_on = chance(0.4) ? [pick((await owner("todo.list", { goal })).todos).id] : [];
    await owner("todo.add", { goal, title: `Added ${between(1, 999)}`, depends_on });
  }
  return [
    ...Array(5).fill(work),
    answer,
    ...Array(2).fill(addDependent),
    () => onTodo("todo.edit", { title: pick(["A", "B", "=C"]), priority: pick(["P1", "P2"]) }),
    () => onTodo("todo.cancel"),
    () => onTodo("todo.reopen"),
    () => owner("state.refresh", { goal: pick(goals), revisions: { r: `${between(1, 9)}` } }),
  ];
}

function peoplesEdits({ tasks, editors, goals }, { pick, between }) {
  const onRow = (change) => () => tasks.rows().length > 0 && change(pick(editors), pick(tasks.rows()));
  const set = (cells) => onRow((editor, { record }) => tasks.edit(editor, record, cells()));
  return [
    set(() => ({ Task: pick(["A", "B", `Typed ${between(1, 99)}`, null]) })),
    set(() => ({ Priority: pick(["P0", "P3", "Soon"]) })),
    set(() => ({ Status: pick(["Todo", "Done", "Review", null]) })),
    set(() => pick([{ Evidence: "Trust me" }, { Goal: pick(goals) }, { "Todo ID": null }])),
    onRow((editor, { record }) => tasks.remove(editor, record)),
    onRow((editor, { record: _record, ...cells }) => tasks.add(editor, cells)),
    () => tasks.add(pick(editors), { Task: `New ${between(1, 99)}`, Goal: pick(goals) }),
  ];
}

function larksFaults({ pick, between }) {
  const { state } = world.bases;
  return [
    () => world.lark.fail(/records/, pick(["drop", "reset", "down"])),
    () => world.lark.fail(/records/, { retryAfter: between(1, 5) }),
    () => (state.timeouts += 1),
    () => state.refusals.push(pick([1254290, 1254291])),
    () => (state.repeats = pick(["first reply", "refused", "forgotten"])),
  ];
}

async function run(seed, losesEvents) {
  const random = seeded(seed, "kanban");
  const board = await world.newBoard(numbered(6));
  const { owner } = board;
  const goals = [board.goal, `${board.goal}-b`];
  await owner("goal.create", { id: goals[1], objective: "Another", plan: true });
  await owner("kanban.create", { goal: goals[1], url: board.url });
  const agents = [await board.agent({ goals }), await board.agent({ goals })];
  const editors = [owner.lark, owner.lark, (await board.person("member")).lark, "ou_stranger", undefined];
  const cast = { ...board, goals, agents, editors };
  const [commands, edits, faults] = [kernelCommands(cast, random), peoplesEdits(cast, random), larksFaults(random)];

  for (let step = 0; step < STEPS; step++) {
    const action = random.pick(random.pick([commands, commands, commands, edits, edits, faults]));
    await Promise.resolve(action()).catch((error) => expect(error.status).toBe(409));
    if (losesEvents && random.chance(0.3)) world.bases.state.events = random.shuffle(world.bases.state.events).slice(1);
    if (random.chance(0.4)) await world.bases.deliver();
    if (random.chance(0.4)) await world.advance(random.between(1, 12));
  }
  world.lark.heal();
  if (losesEvents) await owner("kanban.reconcile");
  await world.sync(300);
  await world.expectBoard(board, goals);
  for (const row of board.goals.rows()) {
    const { gates } = await owner("gate.list", { goal: row.Goal, status: "open" });
    expect(row["Open Gates"]).toBe(gates.length);
  }
  expect(
    board.goals
      .rows()
      .map((row) => row.Goal)
      .sort(),
  ).toEqual(goals);
}

test.each(SEEDS)("seed %i: after commands, edits, timeouts and rate limits, the table equals the board", (seed) =>
  run(seed, false),
);

test.each(SEEDS)("seed %i: with events lost and shuffled, one reconcile makes it so", (seed) => run(seed + 1000, true));
