/** A stage's words, with a run's values in them. */
import { oneLine, shorten } from "../../../shared/text.ts";
import { asText, fill } from "../file/inputs.ts";
import type { Stage } from "../file/schema.ts";
import type { Run, Step } from "./model.ts";

export function filled(run: Run, template: string, item: string | null = null): string {
  return fill(template, { ...run.inputs, run: run.id, item, signal: run.signal?.summary ?? null });
}

/** What the run was given by people outside the team, if anything. */
export function outsideText({ lane, inputs, signal }: Run): string | null {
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
export function wordsFor(run: Run, stage: Stage, item: string | null) {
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
