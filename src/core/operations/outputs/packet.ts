import { z } from "zod";
import { DECISIONS, decide } from "../../kernel/decision.ts";
import type { Draft } from "../../kernel/draft.ts";
import type { Module } from "../../runtime/feature.ts";
import { columnTops, oldestOpenGates, readyTodos } from "../../store/reads/board.ts";
import { evidenceChanged } from "../../store/reads/evidence.ts";
import type { Sql } from "../../store/sql.ts";
import { GateShape, showGates } from "./gate.ts";
import { GoalShape } from "./goal.ts";
import { packetMarkdown } from "./packet-markdown.ts";
import { QuotaShape, showQuota } from "./quota.ts";
import { EvidenceShape, showEvidence } from "./records.ts";
import { showTodo, TodoShape } from "./todo.ts";

const TODOS = 10;
const GATES = 20;
const EVIDENCE = 20;

const PacketFacts = z.object({
  goal: z.string(),
  objective: z.string(),
  scope: z.string().nullable(),
  next: z.array(TodoShape).describe("What is being worked on, then what is ready"),
  needs_human: z.array(GateShape).describe("The oldest open gates and reviews"),
  needs_human_total: z.int(),
  blocked: z.array(TodoShape),
  evidence_changed: z
    .array(EvidenceShape.extend({ todo_title: z.string() }))
    .describe("What has gone stale since the last packet.post, then what is new"),
  more_evidence: z.boolean().describe("More has changed than is listed"),
  may_continue: z.object({ decision: z.enum(DECISIONS), reason: z.string() }),
  quota: QuotaShape,
  counts: GoalShape.shape.counts,
  since_seq: z.int().describe("The event from which changes are counted"),
});
export type PacketFacts = z.output<typeof PacketFacts>;

export const PacketShape = PacketFacts.extend({ markdown: z.string() }).loose().meta({ id: "Packet" });
export const PacketReply = z.object({ packet: PacketShape });

/** `state` must hold the facts of a decision. */
export async function showPacket(
  sql: Sql,
  state: Draft,
  since: number,
  modules: readonly Module[],
): Promise<z.output<typeof PacketShape>> {
  const { id, objective, scope, counts, language } = state.goal;
  const [tops, ready, open, { added, wentStale }, quota, ...additions] = await Promise.all([
    columnTops(sql, id, ["running", "claimed", "blocked"], TODOS),
    readyTodos(sql, id, TODOS),
    oldestOpenGates(sql, id, GATES),
    evidenceChanged(sql, id, since, EVIDENCE + 1),
    showQuota(sql, state),
    ...modules.flatMap((module) => module.addToPacket?.(sql, state) ?? []),
  ]);
  const { decision, reason } = decide(state);
  const changed = [...wentStale.slice(0, EVIDENCE), ...added.slice(0, EVIDENCE)];
  const facts: PacketFacts = {
    goal: id,
    objective,
    scope,
    next: [...tops.filter(({ status }) => status !== "blocked").slice(0, TODOS), ...ready].map(showTodo),
    needs_human: await showGates(sql, open.gates),
    needs_human_total: open.total,
    blocked: tops.filter(({ status }) => status === "blocked").map(showTodo),
    evidence_changed: changed.map((evidence) => ({ ...showEvidence(evidence), todo_title: evidence.todo_title })),
    more_evidence: changed.length < wentStale.length + added.length,
    may_continue: { decision, reason },
    quota,
    counts,
    since_seq: since,
  };
  const sections = [packetMarkdown(facts, language), ...additions.flatMap(({ markdown }) => markdown || [])];
  return {
    ...facts,
    ...Object.fromEntries(additions.flatMap(({ fields }) => Object.entries(fields))),
    markdown: sections.join("\n"),
  };
}
