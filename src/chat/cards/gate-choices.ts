/** What a gate asks, and its options: what each leads to, and its button. */
import type { Gate, Option } from "../../core/kernel/model.ts";
import { visible } from "../../core/kernel/visible.ts";
import { line } from "../../shared/text.ts";
import {
  type Block,
  bullets,
  buttons,
  essential,
  exactCode,
  field,
  lead,
  plain,
  present,
  type TextBlock,
} from "./card.ts";
import type { Words } from "./words/index.ts";

/** As JSON, which is how a platform measures it. Only a command full of spelled-out characters is longer. */
const LONGEST_COMMAND = 5000;

const fitsACard = (command: string) => JSON.stringify(visible(command)).length <= LONGEST_COMMAND;

/** What is asked. A host's command is shown once, whole, in place of the question that quotes it. */
export function askedBlocks(words: Words, { question, command, asked_by }: Gate): TextBlock[] {
  if (!command) return [lead(question)];
  const { asks, tooLong } = words.gate.permission;
  return [lead(asks(asked_by)), fitsACard(command) ? exactCode(visible(command)) : essential(plain(tooLong))];
}

/** The default options are stored in English, whatever the goal's language. */
export function labelOf(words: Words, { id, label }: Pick<Option, "id" | "label">): string {
  return (label.toLowerCase() === id && words.gate.defaults[id]) || label;
}

export function chosenLabel(
  words: Words,
  gate: { options: readonly Pick<Option, "id" | "label">[] },
  id: string,
): string {
  const option = gate.options.find((one) => one.id === id);
  return option ? labelOf(words, option) : id;
}

export function consequence(words: Words, gate: Gate, effect: Option["effect"]): string {
  const { leadsTo } = words.gate;
  if (gate.command && effect !== "revise") return words.gate.permission[effect];
  return effect === "revise" ? leadsTo.revise : leadsTo[effect][gate.kind === "review" ? "review" : gate.blocks];
}

/** Our account of an option's effect comes before the agent's, so that its words cannot disguise the effect. */
export function optionsField(words: Words, gate: Gate): TextBlock {
  const lines = gate.options.map((option) => {
    const effect = `${line(labelOf(words, option), 75)} → ${consequence(words, gate, option.effect)}`;
    return option.description ? `${effect} (${line(option.description, 160)})` : effect;
  });
  return essential(field(words.gate.options, bullets(lines)));
}

/** Printed from the fields that the grant is bound to, apart from the agent's words. */
export function grantOf(words: Words, { action, subject }: Gate): string | undefined {
  if (!subject) return undefined;
  return present([
    action && line(action, 210),
    words.gate.subject(line(subject.ref, 510), line(subject.revision, 210)),
  ]).join(" · ");
}

export function optionButtons(words: Words, gate: Gate, list?: "goal" | "home"): Block {
  const grant = grantOf(words, gate);
  const favoured = gate.recommend ?? gate.options.find((option) => option.effect === "approve")?.id;
  const unseen = gate.command && !fitsACard(gate.command);
  const offered = gate.options.filter(({ effect }) => !unseen || effect === "reject");
  return buttons(
    ...offered.map((option) => ({
      label: labelOf(words, option),
      intent: { do: "answer", goal: gate.goal, gate: gate.id, option: option.id, list } as const,
      style:
        option.id === favoured ? ("primary" as const) : option.effect === "reject" ? ("danger" as const) : undefined,
      confirm: grant && option.effect === "approve" ? words.gate.confirm(grant) : undefined,
      comment: option.effect === "revise" ? words.gate.commentPrompt : undefined,
    })),
  );
}
