import { caller, listAll } from "../support/http.ts";

/** Text that a careless export would mangle. */
export const AWKWARD = 'Ship 2.0: "quoted", back\\slash, {braces}, 中文, 👩‍🚀,\nnew line\tand \u2028 too';

/** Fills a service with a little of everything, through its API. Returns the secrets that it was given. */
export async function tellStory(url: string, adminToken: string) {
  const admin = caller(url, adminToken);
  const goal = "ship";
  const person = await admin("person.add", { id: "owner", name: "Owner", slack_user_id: "U0OWNER" });
  const owner = caller(url, person.token);
  const quota = { slots: 50, usd: 12.345678, tokens: 5_000_000_000 };
  await admin("goal.create", { id: goal, objective: "Ship", owners: ["owner"], authority: ["publish"], quota });
  await owner("goal.update", { goal, objective: AWKWARD });
  const agent = await admin("agent.register", { id: "builder", goals: [goal], capabilities: ["code"] });
  const builder = caller(url, agent.token);

  const { todo: first } = await owner("todo.add", {
    goal,
    title: "Build",
    key: "build",
    write_scope: ["src/**"],
    requires: ["test"],
  });
  const { todo: second } = await owner("todo.add", {
    goal,
    title: "Publish",
    description: AWKWARD,
    depends_on: [first.id],
  });
  await owner("note.add", { goal, text: AWKWARD, todo: second.id });
  const { turn } = await builder("turn.begin", { goal });
  await builder("turn.finish", {
    goal,
    turn: turn.id,
    outcome: "done",
    evidence: [
      { summary: "Read the code" },
      { kind: "test", summary: AWKWARD, ref: "main", revision: "abc123", metrics: { score: 0.1 + 0.2, tiny: 1e-9 } },
    ],
    handoff: { summary: "Built", next: "Publish it" },
    usd: 0.000001,
    tokens: 3_000_000_000,
  });
  const subject = { ref: "main", revision: "abc123" };
  const { gate } = await builder("gate.ask", { goal, question: "Publish?", action: "publish", subject });
  await owner("gate.answer", { goal, gate: gate.id, option: "approve", comment: AWKWARD });
  await builder("gate.ask", { goal, question: "Announce it too?", context: AWKWARD });
  return { owner: person.token, builder: agent.token };
}

/** What a member can read of the story, leaving out what changes with the time of day. */
export async function readStory(url: string, token: string) {
  const call = caller(url, token);
  const goal = "ship";
  const todos = await listAll(call, "todo.list", "todos", { goal });
  const { quota: _usage, ...rest } = (await call("goal.get", { goal })).goal;
  return {
    goal: rest,
    todos: await Promise.all(todos.map(({ id }) => call("todo.get", { goal, todo: id }))),
    gates: await listAll(call, "gate.list", "gates", { goal }),
    turns: await listAll(call, "turn.list", "turns", { goal }),
    events: await listAll(call, "event.list", "events", { goal }),
  };
}
