import type { Output } from "../../client/types.ts";
import type { PlannedTodo } from "../../shared/loopx-plan.ts";
import type { Reading } from "./project.ts";

/** One goal's import, as `--json` prints it. Todos are named by title, since a dry run gives them no ids. */
export function summaryOf(
  { goal, left_behind }: Reading,
  outcome: Output<"loopx.import">["goals"][number] | undefined,
) {
  const { id, objective, paused, agents, quota, runs, spends } = goal;
  const byKey = new Map(goal.todos.map((todo) => [todo.key, todo]));
  const gated = new Set(
    goal.gates.flatMap((gate) => (gate.outcome === "open" && gate.blocks === "todo" ? [gate.todo] : [])),
  );
  const statusOf = ({ key, status, depends_on }: PlannedTodo) => {
    if (gated.has(key)) return "user_gate";
    return status === "todo" && byKey.get(depends_on ?? "")?.status === "cancelled" ? "blocked" : status;
  };
  const gates = (open: boolean) =>
    goal.gates
      .filter((gate) => (gate.outcome === "open") === open)
      .map(({ question, todo }) => ({ question, todo: byKey.get(todo ?? "")?.title ?? null }));
  return {
    id,
    result: outcome?.result ?? "new",
    objective,
    paused,
    agents,
    existing_agents: outcome?.existing_agents ?? [],
    quota,
    todos: goal.todos.map((todo) => ({
      title: todo.title,
      priority: todo.priority,
      status: statusOf(todo),
      depends_on: [byKey.get(todo.depends_on ?? "")?.title ?? []].flat(),
      evidence: todo.evidence,
    })),
    open_gates: gates(true),
    answered_gates: gates(false),
    runs: runs.length,
    slots_spent: spends.reduce((sum, { slots }) => sum + slots, 0),
    left_behind,
  };
}

export function summaryText(summary: ReturnType<typeof summaryOf>, dryRun: boolean): string {
  const { id, result, todos, quota, agents, existing_agents, left_behind } = summary;
  if (result === "unchanged") return `${id}: imported before. Nothing was added.`;
  if (result === "differs")
    return `${id}: imported before. Nothing was added: what has changed in LoopX since then does not come over.`;
  const tokenless = agents.filter((agent) => !existing_agents.includes(agent));
  return [
    `${id}: ${dryRun ? "would be imported" : "imported"}${summary.paused ? ", paused" : ""}. ${summary.objective}`,
    `  Todos: ${todos.length}. Gates: ${summary.open_gates.length} open, ${summary.answered_gates.length} ended. Runs: ${summary.runs}. Slots spent: ${summary.slots_spent}.`,
    `  Quota: ${quota.slots} slots in ${quota.window_seconds} s.`,
    ...todos.map(({ status, priority, title }) => `  ${status.padEnd(9)} ${priority ?? "--"} ${title}`),
    ...summary.open_gates.map(({ question }) => `  open gate    ${question}`),
    ...existing_agents.map(
      (agent) => `  The agent ${agent} exists already, and joins this goal with its present token.`,
    ),
    ...tokenless.map(
      (agent) => `  To give ${agent} a token: loopgate connect <host> --goal ${id} --agent ${agent} --rotate`,
    ),
    ...(left_behind.length > 0
      ? ["  Not brought over, or not as it was:", ...left_behind.map((line) => `  - ${line}`)]
      : []),
  ].join("\n");
}
