import type { Item } from "./state-file.ts";
import { damaged, digest, utcTime } from "./text.ts";

const STATUSES = ["open", "done", "blocked", "deferred"] as const;
const BOXES: Record<string, (typeof STATUSES)[number]> = { " ": "open", x: "done", X: "done", "-": "deferred" };

/** An item with what todos and gates have in common worked out. */
export interface Entry {
  key: string;
  /** `file:line`, for the report. */
  where: string;
  isGate: boolean;
  status: (typeof STATUSES)[number];
  taskClass: string | undefined;
  title: string;
  priority: "P0" | "P1" | "P2" | "P3" | null;
  at: string | null;
  meta: Map<string, string>;
}

export function entriesOf(file: string, items: Item[]): Entry[] {
  const lines = new Map<string, number>();
  const repeats = new Map<string, number>();
  return items.map(({ line, list, box, text, meta }) => {
    const spelled = meta.get("status")?.toLowerCase() ?? BOXES[box];
    const status = STATUSES.find((known) => known === spelled);
    if (!status) throw damaged(file, line, `the status "${spelled}" is none of ${STATUSES.join(", ")}`);

    const [, level, title = text] = /^\[P([0-4])(?:[-_ :][^\]]*)?\] ?(.+)$/i.exec(text) ?? [];
    // A hand-written item has no id, so its words stand for one.
    repeats.set(title, (repeats.get(title) ?? 0) + 1);
    const key = meta.get("todo_id") ?? `text_${digest(title, 16)}_${repeats.get(title)}`;
    if (lines.has(key)) throw damaged(file, line, `${key} is also the id of the todo on line ${lines.get(key)}`);
    lines.set(key, line);

    const time = meta.get("completed_at") ?? meta.get("updated_at");
    const at = time === undefined ? null : utcTime(time);
    if (time !== undefined && !at) throw damaged(file, line, `"${time}" is not an ISO 8601 time with an offset`);

    const taskClass = meta.get("task_class")?.toLowerCase();
    const isGate = taskClass === "user_gate" || (!taskClass && (list === "user" || meta.get("role") === "user"));
    const priority = level ? (`P${Math.min(3, Number(level))}` as Entry["priority"]) : null;
    return { key, where: `${file}:${line}`, isGate, status, taskClass, title, priority, at, meta };
  });
}

export function listOf(entry: Entry, key: string): string[] {
  return [...new Set((entry.meta.get(key) ?? "").split(",").map((part) => part.trim()))].filter(Boolean);
}

const ALWAYS_MAPPED = ["todo_id", "status", "task_class", "completed_at", "updated_at"];

/** Metadata with no field of its own, kept as text so that nothing is dropped. */
export function remainder({ meta }: Entry, mapped: string[]): string | null {
  const rest = [...meta].filter(([key]) => !ALWAYS_MAPPED.includes(key) && !mapped.includes(key));
  return rest.length > 0 ? ["From LoopX:", ...rest.map(([key, value]) => `- ${key}: ${value}`)].join("\n") : null;
}
