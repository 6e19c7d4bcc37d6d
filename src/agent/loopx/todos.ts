import type { PlannedGate, PlannedTodo, Report } from "../../shared/loopx-plan.ts";
import { durationSeconds } from "../cli/values.ts";
import { type Entry, listOf, remainder } from "./state-file.ts";
import { fit, paragraphs, pieces } from "./text.ts";

/** Metadata that LoopX acts on and Loopgate does not. */
const NOT_ENFORCED: Record<string, string> = {
  claimed_by: "its claim (no lease carries over)",
  validation_command: "its validation command (name a check instead: text from a todo is never run)",
  excluded_agents: "its excluded agents",
};

export function plannedTodos(entries: Entry[], report: Report): PlannedTodo[] {
  const todos = entries.filter((entry) => !entry.isGate);
  const dependencies = dependenciesOf(todos);
  return todos.map((entry) => {
    const { key, meta, where } = entry;
    const depends_on = dependencies.get(key) ?? null;
    const status = statusOf(entry, depends_on !== null);
    const unfinished = status === "todo" || status === "blocked";
    const lose = (what: string) => unfinished && report(`${where}: ${what} is kept only as text in the description.`);
    for (const [name, what] of Object.entries(NOT_ENFORCED)) if (meta.has(name)) lose(what);
    if (meta.has("resume_when") && !depends_on)
      lose(`resume_when=${meta.get("resume_when")}, which names no todo that it can wait for,`);

    const scopes = listOf(entry, "required_write_scopes");
    const write_scope = scopes.flatMap(writeScope);
    if (write_scope.length < scopes.length) lose("a write scope that is not a relative path");
    const monitor = entry.taskClass === "continuous_monitor";
    const cadence = monitor ? durationSeconds(meta.get("cadence") ?? "") : null;
    if (monitor && unfinished && !cadence)
      report(`${where}: this monitor has no cadence like 30m, so it is due every 15 minutes.`);

    const title = fit(entry.title, 500);
    const why =
      paragraphs(meta.get("reason"), meta.get("note")) ??
      (status === "blocked"
        ? `It was ${entry.taskClass === "user_action" ? "a person's task" : entry.status === "open" ? "a blocker" : entry.status} in LoopX.`
        : null);
    const mapped = [
      "evidence",
      "required_capabilities",
      depends_on && "resume_when",
      cadence && "cadence",
      scopes.join() === write_scope.join() && "required_write_scopes",
    ];
    return {
      key,
      title: title.head,
      description: paragraphs(title.whole, remainder(entry, mapped.map(String))),
      priority: entry.priority,
      status,
      depends_on,
      capabilities: listOf(entry, "required_capabilities").map((name) => name.toLowerCase()),
      write_scope,
      every_seconds: monitor ? cadence || 900 : null,
      evidence: pieces(meta.get("evidence") ?? "", 2000),
      handoff: unfinished && why ? fit(why, 2000).head : null,
      at: entry.at,
    };
  });
}

function statusOf({ status, taskClass, meta }: Entry, hasDependency: boolean): PlannedTodo["status"] {
  if (status === "done")
    return meta.get("note")?.toLowerCase() === "superseded" || meta.has("superseded_by") ? "cancelled" : "done";
  if (status === "blocked" || taskClass === "blocker" || taskClass === "user_action") return "blocked";
  return status === "deferred" && !hasDependency ? "blocked" : "todo";
}

/** LoopX lets a todo wait for one that is missing, or for itself through others. Those links are left out. */
function dependenciesOf(todos: Entry[]): Map<string, string> {
  const keys = new Set(todos.map((todo) => todo.key));
  const links = new Map<string, string>();
  for (const { key, meta } of todos) {
    const target = /^todo_done:(.+)/i.exec(meta.get("resume_when") ?? "")?.[1]?.trim();
    if (target && keys.has(target)) links.set(key, target);
  }
  const walkedFrom = new Map<string, string>();
  for (const start of keys) {
    let key: string | undefined = start;
    for (; key && !walkedFrom.has(key); key = links.get(key)) walkedFrom.set(key, start);
    if (key && walkedFrom.get(key) === start) links.delete(key);
  }
  return links;
}

/** A pattern such as `src/*.ts` becomes the folder that holds it: a wider scope can only make peers wait. */
function writeScope(pattern: string): string[] {
  const segments = pattern.split(/[\\/]/).filter((segment) => segment !== "" && segment !== ".");
  const wild = segments.findIndex((segment) => /[*?[{]/.test(segment));
  if (/^([\\/~]|\w:)/.test(pattern) || segments.includes("..") || segments.length === 0) return [];
  return [(wild < 0 ? segments : [...segments.slice(0, wild), "**"]).join("/")];
}

const DECISIONS: Record<string, PlannedGate["outcome"]> = { approve: "approve", reject: "reject", cancel: "withdrawn" };

export function plannedGates(entries: Entry[], todos: PlannedTodo[], report: Report): PlannedGate[] {
  const byKey = new Map(todos.map((todo) => [todo.key, todo]));
  return entries
    .filter((entry) => entry.isGate)
    .map((entry) => {
      const todo = byKey.get(entry.meta.get("unblocks_todo_id") ?? "");
      const finished = todo?.status === "done" || todo?.status === "cancelled";
      const outcome =
        entry.status === "done"
          ? (DECISIONS[entry.meta.get("decision_outcome")?.toLowerCase() ?? ""] ?? "approve")
          : "open";
      if (outcome === "reject" && !finished)
        report(`${entry.where}: this rejection is recorded, but blocks nothing that LoopX had not blocked.`);
      const question = fit(entry.title, 2000);
      return {
        key: entry.key,
        question: question.head,
        context: paragraphs(
          question.whole,
          remainder(entry, todo ? ["unblocks_todo_id", "decision_outcome"] : ["decision_outcome"]),
        ),
        blocks: todo ? (finished && outcome === "open" ? "nothing" : "todo") : "goal",
        todo: todo?.key ?? null,
        outcome,
        at: entry.at,
      };
    });
}
