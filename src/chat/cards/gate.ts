import type { Gate } from "../../core/kernel/model.ts";
import { line } from "../../shared/text.ts";
import {
  type Block,
  bullets,
  buttons,
  type Card,
  essential,
  field,
  plain,
  present,
  small,
  type Who,
  whole,
} from "./card.ts";
import { askedBlocks, chosenLabel, consequence, grantOf, optionButtons, optionsField } from "./gate-choices.ts";
import { type PacketFacts, packetBlocks } from "./packet.ts";
import { type EvidenceFacts, evidenceLine, formatTime, frame, type GoalFacts, list, pauseOrResume } from "./parts.ts";
import { type Words, wordsFor } from "./words/index.ts";

export interface GateFacts {
  goal: GoalFacts;
  gate: Gate;
  /** The todo that it is about, and how many others wait for that. */
  todo: { title: string; dependents: number } | null;
  evidence: EvidenceFacts[];
  /** The revision that the subject is at now, if it has moved since the question. */
  movedTo: string | null;
  withdrawal: { by: string; reason: string | null } | null;
  people: ReadonlyMap<string, Who>;
  /** A review's card is also a packet. */
  packet?: PacketFacts;
  /** For a review that was opened without one: the todo's last handoff. */
  handoff?: string | null;
  whole?: string;
}

const whoIs = ({ people }: GateFacts, id: string): Who => people.get(id) ?? { name: id, accounts: {} };
const nameOf = (facts: GateFacts, id: string) => line(whoIs(facts, id).name, 60);
const asker = (facts: GateFacts) =>
  facts.gate.asked_by_kind === "person" ? nameOf(facts, facts.gate.asked_by) : facts.gate.asked_by;
const undecided = ({ gate }: GateFacts) => gate.approvers.filter((id) => !gate.votes.some((vote) => vote.by === id));

function waiting(words: Words, { gate, todo }: GateFacts): string {
  if (gate.blocks === "goal") return words.gate.blocksGoal;
  if (gate.blocks === "nothing" || !todo) return words.gate.blocksNothing;
  return line(todo.title, 200) + (todo.dependents > 0 ? words.gate.behind(todo.dependents) : "");
}

function contextField(words: Words, { gate, handoff }: GateFacts): Block | undefined {
  const text = gate.context ?? handoff;
  if (!text) return undefined;
  if (gate.kind === "review") return whole(field(words.gate.handoff, text));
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
export function stakes(words: Words, facts: Pick<GateFacts, "gate" | "movedTo">): Block[] {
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

function openCard(words: Words, facts: GateFacts): Card {
  const { goal, gate, evidence, packet } = facts;
  const blocks = present<Block>([
    ...askedBlocks(words, gate),
    contextField(words, facts),
    ...stakes(words, facts),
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
    { kind: "people", label: words.gate.approvers, people: gate.approvers.map((id) => whoIs(facts, id)) },
    optionButtons(words, gate),
    ...(packet ? [{ kind: "divider" } as const, ...packetBlocks(goal, packet, 3), buttons(pauseOrResume(goal))] : []),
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
    ...askedBlocks(words, gate),
    essential(plain(outcome(words, facts))),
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
  const people = (escalateTo ?? undecided(facts)).map((id) => whoIs(facts, id));
  const blocks = present<Block>([
    ...askedBlocks(words, gate),
    gate.command && contextField(words, facts),
    ...stakes(words, facts),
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
