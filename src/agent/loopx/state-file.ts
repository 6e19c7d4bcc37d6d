import type { Report } from "../../shared/loopx-plan.ts";
import { damaged, digest, readLoopxFile, utcTime } from "./text.ts";

type ListKind = "archive" | "user" | "agent";

/** One checkbox, with the metadata comment under it. */
interface Item {
  line: number;
  list: ListKind;
  box: string;
  text: string;
  meta: Map<string, string>;
}

interface StateFile {
  objective: string;
  items: Item[];
  /** Text that is no part of an item or of the objective, by heading. */
  prose: Map<string, string>;
}

/** The first match wins: "Completed Work (agent todos)" is an archive. */
const LISTS: [ListKind, string[]][] = [
  ["archive", ["completed work", "completed archive", "todo archive", "work archive", "完成归档", "待办归档"]],
  ["user", ["user todo", "owner review reading queue", "owner reading queue", "用户", "人工"]],
  ["agent", ["agent todo", "codex todo", "agent 待办", "项目 agent"]],
];

const METADATA = /^\s*<!--\s*loopx:todo\s/;

const collapse = (text: string) => text.replace(/[\s\u0085]+/g, " ").trim();

export function readStateFile(file: string, report: Report): StateFile {
  const lines = readLoopxFile(file).split("\n");
  const items: Item[] = [];
  const sections = new Map<string, string[]>();
  let prose: string[] = [];
  let list: ListKind | undefined;
  let item: Item | undefined;

  for (const [index, text] of lines.entries()) {
    const line = index + 1;
    if (/^(<{7}|>{7}) /.test(text)) throw damaged(file, line, "an unresolved merge conflict");
    const heading = /^##\s(.*)/s.exec(text)?.[1];
    const [, box, title] = (list && /^\s*[-*]\s+\[([ xX-])\](?:\s(.*))?$/s.exec(text)) ?? [];
    if (heading !== undefined) {
      const name = collapse(heading);
      list = LISTS.find(([, words]) => words.some((word) => name.toLowerCase().includes(word)))?.[0];
      prose = sections.get(name) ?? [];
      sections.set(name, prose);
      item = undefined;
    } else if (list && box) {
      item = { line, list, box, text: title ?? "", meta: new Map() };
      items.push(item);
    } else if (!list && METADATA.test(text)) {
      report(`${file}:${line}: this todo is not under a heading such as "## Agent Todo", so it is not read.`);
    } else if (METADATA.test(text)) {
      const second =
        item?.meta.has("todo_id") && text.includes(" todo_id=") && !text.includes(`=${item.meta.get("todo_id")} `);
      if (!item || second) throw damaged(file, line, "this loopx:todo comment has no checkbox line above it");
      readMetadata(file, line, text, item.meta);
    } else if (text.trim().startsWith("<!-- loopx:") && text.trim().endsWith("-->")) {
      // Another of LoopX's markers, such as the next action's: derived from the todos.
    } else if (item && /^\s/.test(text)) {
      item.text += ` ${text}`;
    } else {
      if (text.trim()) item = undefined;
      prose.push(text);
    }
  }

  for (const one of items) one.text = collapse(one.text);
  const untitled = items.find((one) => !one.text && one.meta.size > 0);
  if (untitled) throw damaged(file, untitled.line, "this todo has no text");
  const bodies = new Map([...sections].map(([name, body]) => [name, body.join("\n").trim()]));
  const objectiveHeading = [...bodies.keys()].find((name) => /^(objective|目标)$/i.test(name)) ?? "";
  const objective = bodies.get(objectiveHeading);
  if (!objective)
    throw damaged(
      file,
      Math.max(1, lines.findIndex((text) => /^##\s+objective/i.test(text)) + 1),
      'there is no text under "## Objective"',
    );
  return {
    objective,
    items: items.filter((one) => one.text),
    prose: new Map([...bodies].filter(([name, body]) => body && name !== objectiveHeading)),
  };
}

function readMetadata(file: string, line: number, text: string, meta: Map<string, string>): void {
  const comment = text.trim();
  if (!comment.endsWith("-->")) throw damaged(file, line, "this loopx:todo comment is cut off before its -->");
  for (const pair of comment
    .slice(comment.indexOf("loopx:todo") + "loopx:todo".length, -3)
    .split(/\s+/)
    .filter(Boolean)) {
    const at = pair.indexOf("=");
    if (at < 1) throw damaged(file, line, `"${pair.slice(0, 60)}" is not key=value; write a space in a value as %20`);
    try {
      // A % that starts no escape is a percent sign, as it is to LoopX.
      const value = pair.slice(at + 1).replace(/(%[0-9a-f]{2})+/gi, (escapes) => decodeURIComponent(escapes));
      if (value.includes("\0")) throw new URIError("NUL");
      if (value.trim()) meta.set(pair.slice(0, at).toLowerCase(), value.trim());
    } catch {
      throw damaged(file, line, `the value of ${pair.slice(0, at)} is not percent-encoded UTF-8 text`);
    }
  }
}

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
