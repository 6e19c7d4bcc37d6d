/** A gate's card: open, ended, or as a reminder. */
import type { Change, Gate, Option } from "../../core/kernel/model.ts";
import { visible } from "../../core/kernel/visible.ts";
import { line } from "../../shared/text.ts";
import {
  type Block,
  bullets,
  buttons,
  type Card,
  type CardPerson,
  essential,
  exactCode,
  field,
  lead,
  plain,
  present,
  small,
  type TextBlock,
} from "./card.ts";
import { type FileFacts, fileBlocks } from "./files.ts";
import { type EvidenceFacts, evidenceLine, formatTime, frame, type GoalFacts, list } from "./parts.ts";
import { isLanding, landingBlocks, type Review, termsBlock, workBlocks } from "./review.ts";
import { type Words, wordsFor } from "./words/index.ts";

/** As JSON, which is how a platform measures it. Only a command full of spelled-out characters is longer. */
const LONGEST_COMMAND = 5000;

const fitsACard = (command: string) => JSON.stringify(visible(command)).length <= LONGEST_COMMAND;

/** What is asked. A host's command is shown once, whole, in place of the question that quotes it. */
export function questionBlocks(words: Words, { question, command, asked_by }: Gate): TextBlock[] {
  if (!command) return [lead(question)];
  const { asks, tooLong } = words.gate.permission;
  return [lead(asks(asked_by)), fitsACard(command) ? exactCode(visible(command)) : essential(plain(tooLong))];
}

/** The default options are stored in English, whatever the goal's language. */
function labelOf(words: Words, { id, label }: Pick<Option, "id" | "label">): string {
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

function consequence(words: Words, gate: Gate, effect: Option["effect"]): string {
  const { leadsTo } = words.gate;
  if (isLanding(gate)) return words.review.landingLeadsTo[effect === "approve" ? "yes" : "no"];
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
function grantOf(words: Words, { action, subject }: Gate): string | undefined {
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

export interface GateFacts {
  goal: GoalFacts;
  gate: Gate;
  /** The todo that it is about, and how many others wait for that. */
  todo: { title: string; dependents: number } | null;
  evidence: EvidenceFacts[];
  /** The revision that the subject is at now, if it has moved since the question. */
  movedTo: string | null;
  withdrawal: { by: string; reason: string | null } | null;
  people: ReadonlyMap<string, CardPerson>;
  /** The work that an open review or landing is about. */
  review?: Review;
  /** After a yes to a change that is to land: its todo's change, as that is now. */
  change?: Change | null;
  files?: FileFacts;
  whole?: string;
}

const cardPerson = ({ people }: GateFacts, id: string): CardPerson => people.get(id) ?? { name: id, accounts: {} };
const nameOf = (facts: GateFacts, id: string) => line(cardPerson(facts, id).name, 60);
const asker = (facts: GateFacts) =>
  facts.gate.asked_by_kind === "person" ? nameOf(facts, facts.gate.asked_by) : facts.gate.asked_by;
const undecided = ({ gate }: GateFacts) => gate.approvers.filter((id) => !gate.votes.some((vote) => vote.by === id));

function waiting(words: Words, { gate, todo }: GateFacts): string {
  if (gate.blocks === "goal") return words.gate.blocksGoal;
  if (gate.blocks === "nothing" || !todo) return words.gate.blocksNothing;
  return line(todo.title, 200) + (todo.dependents > 0 ? words.gate.behind(todo.dependents) : "");
}

function contextField(words: Words, { gate }: GateFacts): Block | undefined {
  const text = gate.context;
  if (!text) return undefined;
  return gate.command ? essential(field(words.gate.permission.reason, text)) : field(words.gate.why, text);
}

function votes(words: Words, facts: GateFacts): Block | false {
  const { gate } = facts;
  const cast = gate.votes.map(
    (vote) => `${nameOf(facts, vote.by)}: ${line(chosenLabel(words, gate, vote.option), 75)}`,
  );
  const most = Math.max(...gate.options.map(({ id }) => gate.votes.filter((vote) => vote.option === id).length));
  return gate.needed > 1 && field(words.gate.votes(most, gate.needed), bullets(cast) || words.gate.noVotes);
}

/** What nobody should approve without seeing, wherever the gate's buttons are shown. */
export function grantBlocks(words: Words, facts: Pick<GateFacts, "gate" | "movedTo">): Block[] {
  const { gate, movedTo } = facts;
  const grant = grantOf(words, gate);
  if (gate.command) return present([grant && essential(field(words.gate.permission.guarded, grant))]);
  return present([
    grant && essential(field(words.gate.grants, grant)),
    gate.subject &&
      movedTo !== null &&
      essential(plain(words.gate.moved(line(gate.subject.ref, 80), line(movedTo, 60)))),
  ]);
}

function deadline(words: Words, { goal, gate }: GateFacts): Block | null {
  const outcome = gate.blocks === "nothing" ? words.gate.lapses : consequence(words, gate, "reject");
  return (
    gate.deadline_at && field(words.gate.deadline, words.gate.unanswered(formatTime(goal, gate.deadline_at), outcome))
  );
}

function footer(words: Words, facts: GateFacts): Block {
  const { goal, gate } = facts;
  return small(
    `${words.gate.asked(asker(facts), formatTime(goal, gate.asked_at))} · ${line(goal.objective, 100)} · ${gate.id}`,
  );
}

const approvers = (words: Words, facts: GateFacts): Block => ({
  kind: "people",
  label: words.gate.approvers,
  people: facts.gate.approvers.map((id) => cardPerson(facts, id)),
});

function reviewCard(words: Words, facts: GateFacts, review: Review): Card {
  const { goal, gate } = facts;
  const blocks = present<Block>([
    lead(gate.question),
    ...workBlocks(words, gate, review),
    ...fileBlocks(words, facts.files),
    facts.whole && { kind: "link", label: words.board.open, url: facts.whole },
    termsBlock(words, gate, review),
    votes(words, facts),
    approvers(words, facts),
    optionButtons(words, gate),
  ]);
  return { ...frame(goal, isLanding(gate) ? words.review.landingTitle : words.gate.title.review, "ask"), blocks };
}

function openCard(words: Words, facts: GateFacts): Card {
  const { goal, gate, evidence, review } = facts;
  if (review) return reviewCard(words, facts, review);
  const blocks = present<Block>([
    ...questionBlocks(words, gate),
    contextField(words, facts),
    ...fileBlocks(words, facts.files),
    ...grantBlocks(words, facts),
    optionsField(words, gate),
    gate.recommend && field(words.gate.recommends(asker(facts)), chosenLabel(words, gate, gate.recommend)),
    evidence.length > 0 &&
      list(
        words,
        words.gate.evidence,
        evidence.map((item) => evidenceLine(words, item)),
      ),
    field(words.gate.waits, waiting(words, facts)),
    deadline(words, facts),
    votes(words, facts),
    approvers(words, facts),
    optionButtons(words, gate),
    footer(words, facts),
  ]);
  return {
    ...frame(goal, words.gate.title[gate.command ? "permission" : gate.kind], "ask"),
    blocks,
    whole: facts.whole,
  };
}

function outcome(words: Words, facts: GateFacts): string {
  const { goal, gate, withdrawal } = facts;
  const time = formatTime(goal, gate.closed_at ?? gate.asked_at);
  if (gate.answer)
    return words.gate.decided(nameOf(facts, gate.answer.by), chosenLabel(words, gate, gate.answer.option), time);
  if (gate.status === "expired") return words.gate.expired(time);
  const withdrawn = words.gate.withdrawn(nameOf(facts, withdrawal?.by ?? gate.asked_by), time);
  return withdrawal?.reason === "evidence_stale" ? `${words.gate.staleReview}\n${withdrawn}` : withdrawn;
}

function endedCard(words: Words, facts: GateFacts): Card {
  const { goal, gate } = facts;
  const end = gate.answer?.effect ?? (gate.status === "expired" ? "expired" : "withdrawn");
  const tone = ({ approve: "good", reject: "bad", revise: "info", withdrawn: "over", expired: "over" } as const)[end];
  const grant = end === "approve" && grantOf(words, gate);
  const blocks = present<Block>([
    ...questionBlocks(words, gate),
    essential(plain(outcome(words, facts))),
    ...(facts.change === undefined ? [] : landingBlocks(goal.language, gate, facts.change)),
    gate.answer?.comment && field(words.gate.comment, gate.answer.comment),
    grant && field(words.gate.granted, grant),
    gate.votes.length > 0 && votes(words, facts),
    footer(words, facts),
  ]);
  return { ...frame(goal, words.gate.ended[end], tone), blocks, whole: facts.whole };
}

export function gateCard(facts: GateFacts): Card {
  return (facts.gate.status === "open" ? openCard : endedCard)(wordsFor(facts.goal.language), facts);
}

/** A shorter copy of the card: a reminder for those who have not voted or, given people, an escalation to them. */
export function nudgeCard(facts: GateFacts, escalateTo?: readonly string[]): Card {
  const { goal, gate } = facts;
  const words = wordsFor(goal.language);
  if (gate.status !== "open") return endedCard(words, facts);
  const people = (escalateTo ?? undecided(facts)).map((id) => cardPerson(facts, id));
  const blocks = present<Block>([
    ...questionBlocks(words, gate),
    gate.command && contextField(words, facts),
    ...grantBlocks(words, facts),
    optionsField(words, gate),
    deadline(words, facts),
    escalateTo &&
      plain(
        words.gate.waitingFor(
          undecided(facts)
            .map((id) => nameOf(facts, id))
            .join(", "),
        ),
      ),
    { kind: "people", label: escalateTo ? words.gate.escalatedTo : words.gate.approvers, people },
    optionButtons(words, gate),
    footer(words, facts),
  ]);
  return {
    ...frame(goal, words.gate.title[escalateTo ? "escalation" : "reminder"], "ask"),
    blocks,
    whole: facts.whole,
  };
}
