import { existsSync } from "node:fs";
import { join, win32 } from "node:path";
import { z } from "zod";
import type { PlannedGoal, PlannedTodo, Report } from "../../shared/loopx-plan.ts";
import { damaged, parseJsonAt, readLoopxFile, utcTime } from "./text.ts";

const Time = z.string().transform(utcTime).pipe(z.string("not an ISO 8601 time with an offset"));
const Text = z.string().trim().nullish();

const IndexLine = z.object({
  generated_at: Time,
  classification: Text,
  agent_id: Text,
  recommended_action: Text,
  delivery_outcome: Text,
  json_path: Text,
  markdown_path: Text,
});
const QuotaFile = z.object({
  quota_event: z.object({
    slots: z.coerce.number().int().min(0).default(1),
    todo_id: Text,
    voided_run_generated_at: Time.nullish(),
  }),
});

function read<Shape extends z.ZodType>(shape: Shape, file: string, text: string, line = 1): z.output<Shape> {
  const result = shape.safeParse(parseJsonAt(file, text, line));
  if (result.success) return result.data;
  const { path = [], message } = result.error.issues[0] ?? {};
  throw damaged(file, line, `${path.join(".") || "this record"}: ${message}`);
}

/** A goal's runs, and its spends less their voids, from `runs/index.jsonl` in its history folder. */
export function readHistory(
  folder: string,
  todos: PlannedTodo[],
  report: Report,
): Pick<PlannedGoal, "runs" | "spends"> {
  const index = join(folder, "runs", "index.jsonl");
  const history: ReturnType<typeof readHistory> = { runs: [], spends: [] };
  if (!existsSync(index)) {
    report(`No run history: there is no ${index}. If it is elsewhere, pass --runtime-root.`);
    return history;
  }
  const keys = new Map(todos.map(({ title, key }) => [title, key]));
  const seen = new Set<string>();
  const voids = new Map<string, number>();
  for (const [at, text] of readLoopxFile(index).split("\n").entries()) {
    if (!text.trim()) continue;
    const record = read(IndexLine, index, text, at + 1);
    const identity = [record.generated_at, record.json_path, record.markdown_path].join("\0");
    if (seen.has(identity)) continue;
    seen.add(identity);

    const label = record.classification ?? "";
    const base = { at: record.generated_at, agent: record.agent_id ?? null };
    const kind = /^quota_slot_(spent|voided)$/.exec(label.toLowerCase())?.[1];
    if (!kind) {
      history.runs.push({
        ...base,
        label,
        next: record.recommended_action ?? null,
        outcome: record.delivery_outcome ?? null,
      });
      continue;
    }
    // The recorded path is absolute, and stale once the home folder has moved.
    const detail = join(folder, "runs", win32.basename(record.json_path ?? "unnamed"));
    const event = existsSync(detail) ? read(QuotaFile, detail, readLoopxFile(detail)).quota_event : null;
    if (!event)
      report(
        `${index}:${at + 1}: ${detail} is missing, so this ${kind === "spent" ? "counts as 1 slot" : "void is left out"}.`,
      );
    const voided = event?.voided_run_generated_at;
    const todo = event?.todo_id || keys.get(record.recommended_action?.replace(/^\[P\d[^\]]*\] /i, "") ?? "");
    if (kind === "spent") history.spends.push({ ...base, todo: todo ?? null, slots: event?.slots ?? 1 });
    else if (voided) voids.set(voided, (voids.get(voided) ?? 0) + event.slots);
  }
  for (const spend of history.spends) {
    const returned = Math.min(spend.slots, voids.get(spend.at) ?? 0);
    spend.slots -= returned;
    if (returned > 0) voids.set(spend.at, (voids.get(spend.at) ?? 0) - returned);
  }
  return { ...history, spends: history.spends.filter((spend) => spend.slots > 0) };
}
