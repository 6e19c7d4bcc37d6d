/** A stage's text with the run's values in it: its todo, and the brief that says exactly what will be accepted. */
import type { HeldTurn } from "../../../core/kernel/lease.ts";
import type { Sql } from "../../../core/store/sql.ts";
import { oneLine, shorten } from "../../../shared/text.ts";
import { asText, fill } from "../file/inputs.ts";
import type { Stage } from "../file/schema.ts";
import { findRun } from "../sql.ts";
import { lastDone, type Run, runIdOf, type StageEntry, type Step, showStep, stageOf, WHOLE_STEPS } from "./model.ts";
import { metricsOf, SIGNAL } from "./proof.ts";

export function filled(run: Run, template: string, item: string | null = null): string {
  return fill(template, { ...run.inputs, run: run.id, item, signal: run.signal?.summary ?? null });
}

/** What the run was given by people outside the team, if anything. */
function outsideText({ lane, inputs, signal }: Run): string | null {
  const given = Object.entries(inputs).filter(([name, value]) => lane.inputs[name]?.untrusted && value !== null);
  const parts = [
    ...(signal ? [`signal: ${signal.url}\n${signal.summary}`] : []),
    ...given.map(([name, value]) => `${name}: ${asText(value)}`).sort((a, b) => a.length - b.length),
  ];
  return parts.length > 0 ? parts.join("\n\n") : null;
}

/** An optional input with no value leaves no trace in a title, and nor does the colon before it. */
function titleFor(run: Run, stage: Stage, item: string | null): string {
  const inputs = Object.fromEntries(Object.entries(run.inputs).map(([name, value]) => [name, value ?? ""]));
  return oneLine(filled({ ...run, inputs }, stage.title, item), 500).replace(/:$/, "") || stage.id;
}

/** Outside text never shares a field with instructions: a todo that carries some gets its instructions in the brief. */
export function todoText(run: Run, stage: Stage, item: string | null) {
  const outside = outsideText(run);
  return {
    title: titleFor(run, stage, item),
    description: shorten(outside ?? filled(run, stage.instructions, item), 20_000),
    untrusted: outside !== null,
  };
}

export function figures({ metrics, verdicts }: Pick<Step, "metrics" | "verdicts">): string {
  const pairs = [
    ...Object.entries(metrics).map(([name, value]) => `${name} = ${Number(value.toPrecision(6))}`),
    ...Object.entries(verdicts).map(([name, count]) => `${name} × ${count}`),
  ];
  return pairs.join(", ");
}

function terms({ state: { subject } }: Run, visit: StageEntry, stage: Stage): string[] {
  const { requires, verdicts, links, within, gate, next, beats } = stage;
  const metrics = metricsOf(stage);
  const about = `ref "${subject?.ref}" and revision "${subject?.revision}"`;
  return [
    requires.length > 0 && `Done needs passing evidence of each kind: ${requires.join(", ")}.`,
    verdicts.length > 0 &&
      `Done needs your verdict, as the kind of a piece of passing evidence: ${verdicts.join(", ")}.`,
    metrics.length > 0 && `That evidence must have the metrics ${metrics.join(", ")}.`,
    stage.subject === "sets" && "That evidence must name a ref and its exact revision. Later stages are held to it.",
    stage.subject === "keeps" && `That evidence must have ${about}. Do not change it: that ends this stage.`,
    links.length > 0 && `Evidence of kind ${links.join(", ")} needs a url.`,
    stage.signals && `Each piece of evidence of kind ${SIGNAL} needs a url, and becomes a todo unless it has before.`,
    within && `Every url must be within ${shorten(within.join(", "), 600)}.`,
    gate?.action &&
      `Just before you act, call grant.use with gate "${visit.approval}", action "${gate.action}" and a subject of ${about}. If it is refused, do not act.`,
    stage.read_only && "This stage only reads and reports. No grant can be asked for or used.",
    next.failed &&
      `If it fails${beats ? " or is not better" : ""}, report that with passed: false and finish with continue.`,
  ].filter((line) => typeof line === "string");
}

export async function laneBrief(sql: Sql, { todo }: HeldTurn) {
  const id = runIdOf(todo.origin);
  const run = id ? await findRun(sql, todo.goal, id) : undefined;
  const visit = run?.state.visit;
  if (!run || !visit?.todos.includes(todo.id)) return {};

  const stage = stageOf(run, visit.stage);
  const { subject, steps, rounds } = run.state;
  const item = stage.for_each?.[visit.todos.indexOf(todo.id)] ?? null;
  const rivals = run.lane.stages.flatMap(({ beats }) => beats?.stages ?? []);
  const best = lastDone(run, rivals);
  const own = todo.untrusted ? [`Your team's instructions:\n${filled(run, stage.instructions, item)}`] : [];
  return {
    instructions: [terms(run, visit, stage).join(" "), ...own].filter(Boolean).join("\n\n") || undefined,
    lane: {
      id: run.lane.id,
      run: run.id,
      stage: stage.id,
      round: rounds[stage.id],
      item,
      subject: subject && { ref: subject.ref, revision: subject.revision },
      keeps_subject: stage.subject === "keeps",
      failure_route: Boolean(stage.next.failed),
      read_only: Boolean(stage.read_only),
      gate: visit.approval,
      incumbent: best ? showStep(best) : null,
      baselines: run.baselines,
      earlier: steps.slice(-WHOLE_STEPS).reverse().map(showStep),
    },
  };
}
