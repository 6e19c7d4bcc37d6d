import { STATUSES } from "../kernel/model.ts";
import { type Block, type Card, essential, field, plain, present } from "./card.ts";
import { frame, type GoalFacts, list, quotaLine } from "./parts.ts";
import { line } from "./text.ts";
import { wordsFor } from "./words/index.ts";

/** The lists hold only their first few; the counts are exact. */
export interface BoardFacts {
  goal: GoalFacts;
  held: { title: string; holder: string }[];
  heldCount: number;
  gates: string[];
  gateCount: number;
  next: string[];
  link?: string;
}

/** It shows no clock times, so that a renewed lease or a quiet hour changes nothing and costs no edit. */
export function boardCard({ goal, held, heldCount, gates, gateCount, next, link }: BoardFacts): Card {
  const words = wordsFor(goal.language);
  const { board } = words;
  const columns = STATUSES.filter((status) => status !== "cancelled" || goal.counts.cancelled > 0);
  const blocks = present<Block>([
    essential(plain(`${board.status[goal.status]} · ${line(goal.objective, 300)}`)),
    essential(plain(columns.map((status) => `${board.columns[status]} ${goal.counts[status]}`).join(" · "))),
    heldCount > 0 &&
      list(
        words,
        board.held,
        held.map(({ holder, title }) => `${holder}: ${title}`),
        heldCount,
        8,
      ),
    gateCount > 0 && list(words, board.gates, gates, gateCount),
    next.length > 0 && list(words, board.next, next),
    field(words.quota.label, quotaLine(words, goal.quota, goal.used)),
    link && { kind: "link", label: board.open, url: link },
  ]);
  return { ...frame(goal, board.title, goal.status === "active" ? "info" : "over"), blocks };
}
