import { line } from "../../shared/text.ts";
import { type Block, buttons, type Card, essential, field } from "./card.ts";
import { type EvidenceFacts, evidenceLine, frame, type GoalFacts, list, pauseOrResume, quotaLine } from "./parts.ts";
import { wordsFor } from "./words/index.ts";

export type PacketFacts = {
  next: string[];
  needsHuman: string[];
  needsHumanCount: number;
  evidence: EvidenceFacts[];
  mayContinue: boolean;
  reason: string;
};

/** The five questions. */
export function packetBlocks(goal: GoalFacts, packet: PacketFacts, most = 5): Block[] {
  const words = wordsFor(goal.language);
  const { packet: ask } = words;
  const items = (label: string, all: string[]) => list(words, label, all, all.length, most);
  return [
    essential(field(ask.objective, line(goal.objective, most * 100))),
    items(ask.next, packet.next),
    list(words, ask.needsHuman, packet.needsHuman, packet.needsHumanCount, most),
    items(
      ask.evidence,
      packet.evidence.map((item) => evidenceLine(words, item)),
    ),
    essential(
      field(
        ask.mayContinue,
        `${packet.mayContinue ? ask.yes : ask.no}: ${ask.reasons[packet.reason] ?? packet.reason}`,
      ),
    ),
    field(words.quota.label, quotaLine(words, goal.quota, goal.used)),
  ];
}

export function packetCard(goal: GoalFacts, packet: PacketFacts, title: "title" | "digest", whole?: string): Card {
  const blocks = [...packetBlocks(goal, packet), buttons(pauseOrResume(goal))];
  return { ...frame(goal, wordsFor(goal.language).packet[title], "info"), blocks, whole };
}
