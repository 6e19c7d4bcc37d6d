/** Plays days of made-up work through the real operations, moving the clock from each step to the next. */

const TITLES = [
  "Stream large CSV exports",
  "Quote cells that start with =",
  "Add column picker to the export dialog",
  "Fix the flaky upload test",
  "Document the export API",
  "Index the invoices table",
  "Move sessions to signed cookies",
  "Rate-limit the sign-in form",
  "Translate the settings page",
  "Drop the legacy XML export",
  "Cache the currency table",
  "Check exports against the fixtures",
];
const MINUTE = 60;

function seeded(seed: number) {
  return () => (seed = (seed * 16807) % 2147483647) / 2147483647;
}

export async function playHistory(world, { owner, agents, hours }) {
  const random = seeded(11);
  const between = (low: number, high: number) => Math.round(low + random() * (high - low));
  const agenda: { at: number; step: () => Promise<unknown> }[] = [];
  let [clock, added] = [0, 0];
  const later = (minutes: number, step) => agenda.push({ at: clock + minutes * MINUTE, step });
  const newTodo = () => ({ title: TITLES[added++ % TITLES.length] });
  const end = hours * 3600;
  const stuck = new Map<string, number>();
  let held = 0;

  async function ask(agent, todo: string, minutes: number, then, blocks = "todo") {
    const { gate } = await agent("gate.ask", {
      todo,
      blocks,
      question: `May I change the schema for step ${between(2, 99)}?`,
    });
    later(minutes, () => owner("gate.answer", { gate: gate.id, option: "approve" }).then(then));
  }

  async function finish(agent, { turn, brief }) {
    const todo = brief.todo.id;
    const dice = random();
    if (dice < 0.09 && !stuck.has(todo)) stuck.set(todo, 3);
    const stalls = turn.kind === "repair" ? 0 : (stuck.get(todo) ?? 0);
    if (stuck.has(todo)) stuck.set(todo, Math.max(0, stalls - 1));
    const outcome = stalls > 0 ? "no_progress" : held > 0 || dice < 0.62 ? "continue" : dice < 0.7 ? "review" : "done";
    const more = outcome === "done" && clock < end - 6 * 3600 && random() < 0.85;
    const report = {
      evidence:
        stalls > 0 ? [] : [{ kind: "tests", summary: `${between(200, 900)} tests pass in ${between(20, 90)} s` }],
      handoff:
        more || random() < 0.3 || outcome === "continue"
          ? { summary: "The main path works.", next: "Cover the error cases.", todos: more ? [newTodo()] : [] }
          : null,
    };
    await agent("turn.finish", {
      turn: turn.id,
      outcome,
      ...report,
      usd: between(40, 190) / 100,
      tokens: between(40, 220) * 1000,
    });
    if (outcome === "review") {
      const [review] = (await owner("todo.get", { todo })).todo.gates;
      const accept = async () =>
        held > 0 ? later(30, accept) : owner("gate.answer", { gate: review, option: "accept" });
      later(between(30, 120), accept);
    }
    later(between(2, 22), () => begin(agent));
  }

  async function begin(agent) {
    if (clock > end - 2.5 * 3600) return;
    const begun = await agent("turn.begin", { ttl_seconds: 86_400 });
    if (begun.reason === "quota_exhausted") await world.runJobs();
    if (!begun.should_run) return later(20, () => begin(agent));
    const goOn = () => later(between(25, 85), () => finish(agent, begun));
    if (held === 0 && nights.length > 0 && clock > nights[0] * 3600) {
      nights.shift();
      held += 1;
      return later(20, () => ask(agent, begun.todo.id, between(270, 400), () => ((held -= 1), goOn()), "goal"));
    }
    return random() < 0.07 ? later(15, () => ask(agent, begun.todo.id, between(30, 110), goOn)) : goOn();
  }

  const nights = [13, 57];
  for (const hour of [0, 0, 0, 0, 0, 0, 9, 21, 21, 30, 30, 44, 44, 44, 52, 52, 64, 64, 64])
    later(hour * 60, () => owner("todo.add", newTodo()));
  agents.forEach((agent, index) => later(5 + index * 25, () => begin(agent)));
  while (agenda.length > 0) {
    const { at, step } = agenda.sort((a, b) => a.at - b.at).shift();
    if (at > clock) await world.shift(at - clock);
    clock = at;
    await step();
  }
  await world.advance(Math.max(0, end - clock));
}
