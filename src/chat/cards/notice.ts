import { landedText } from "../../shared/landing-words.ts";
import { line } from "../../shared/text.ts";
import { type Block, type Button, buttons, type Card, essential, field, lead, plain, present, whole } from "./card.ts";
import {
  type Cost,
  formatAmount,
  formatTime,
  frame,
  type GoalFacts,
  inUnits,
  list,
  quotaLine,
  RESOURCES,
  spentLine,
  type UnlandedFacts,
  unlandedField,
} from "./parts.ts";
import { type Words, wordsFor } from "./words/index.ts";

/** What a goal has to show once its last todo is done. */
export interface Results {
  last?: { title: string; handoff: string | null };
  /** The newest few of `landedCount`. */
  landed: { title: string; change: { target: string | null; landed_as: string | null } }[];
  landedCount: number;
  cost: Cost;
}

/** Why a goal has gone quiet. */
export type IdleCause =
  | ({ cause: "done" } & Results)
  | ({ cause: "unlanded"; unlanded: UnlandedFacts } & Results)
  | { cause: "provider"; outages: { agent: string; detail: string | null }[] }
  | { cause: "blocked"; todos: { id: string; title: string; reason: string | null }[] }
  | { cause: "quota" }
  | { cause: "no_agent"; lastSeen: Date | null };

/** What to offer where the limit is 0, in stored units. */
const FIRST_STEP = { slots: 10, usd: 5_000_000, tokens: 1_000_000 };

/** Half as much again, and enough to clear any overdraft. */
function raiseButtons(words: Words, goal: GoalFacts): Button[] {
  return RESOURCES.flatMap((limit) => {
    const now = goal.quota[limit];
    if (now === null || goal.used[limit] < now) return [];
    const to = goal.used[limit] + (Math.ceil(now / 2) || FIRST_STEP[limit]);
    const label = words.notice.raise(formatAmount(limit, to - now), words.quota[limit]);
    return { label, style: "primary", intent: { do: "raise", goal: goal.id, limit, to: inUnits(limit, to) } };
  });
}

function resultBlocks(words: Words, goal: GoalFacts, { last, landed, landedCount, cost }: Results): Block[] {
  const lines = landed.map(({ title, change }) => `${line(title, 60)}: ${landedText(goal.language, change)}`);
  return present([
    last && essential(field(words.notice.lastTodo, line(last.title, 500))),
    last?.handoff && whole(field(words.notice.result, last.handoff)),
    landedCount > 0 && essential(list(words, `${words.landing.landed} · ${landedCount}`, lines, landedCount)),
    field(words.landing.cost, spentLine(words, cost)),
  ]);
}

function explain(words: Words, goal: GoalFacts, idle: IdleCause): Block[] {
  const { notice } = words;
  const add: Button = { label: notice.add, intent: { do: "add", goal: goal.id }, comment: notice.addPrompt };
  switch (idle.cause) {
    case "done":
      return [
        lead(notice.doneText(goal.counts.done)),
        ...resultBlocks(words, goal, idle),
        buttons(add, { label: notice.close, intent: { do: "close", goal: goal.id }, confirm: notice.closeConfirm }),
      ];
    case "unlanded": {
      const { changes, total } = idle.unlanded;
      const needsLander = changes.some(({ waits_for }) => waits_for === "lander");
      const close = { do: "close", goal: goal.id, unlanded: total } as const;
      return present<Block>([
        lead(words.landing.unlandedText(total)),
        unlandedField(goal, idle.unlanded),
        needsLander && essential(plain(words.landing.howToLand)),
        needsLander && essential({ kind: "text", style: "code", text: `loopgate land --goal ${goal.id}` }),
        ...resultBlocks(words, goal, idle),
        buttons(add, { label: words.landing.closeAnyway, intent: close, confirm: words.landing.closeConfirm(total) }),
      ]);
    }
    case "provider":
      return [
        lead(notice.providerText),
        ...idle.outages.map(({ agent, detail }) => essential(field(agent, detail ?? notice.noDetail))),
        essential(plain(notice.providerRetries)),
      ];
    case "blocked": {
      const todos = idle.todos.slice(0, 3);
      const reasons = todos.map(({ title, reason }) => (reason ? `${line(title, 60)}: ${reason}` : title));
      const reopen = todos.map(
        ({ id, title }): Button => ({
          label: notice.reopen(line(title, 40)),
          intent: { do: "reopen", goal: goal.id, todo: id },
        }),
      );
      return [
        lead(notice.blockedText(goal.counts.blocked)),
        list(words, words.board.columns.blocked, reasons, goal.counts.blocked),
        buttons(...reopen, add),
      ];
    }
    case "quota":
      return [
        lead(notice.quotaText),
        field(words.quota.label, quotaLine(words, goal.quota, goal.used)),
        buttons(...raiseButtons(words, goal)),
      ];
    case "no_agent":
      return [
        lead(notice.noAgentText(idle.lastSeen && formatTime(goal, idle.lastSeen))),
        buttons({ label: notice.connect, style: "primary", intent: { do: "connect", goal: goal.id } }),
      ];
  }
}

export function noticeCard(goal: GoalFacts, idle: IdleCause): Card {
  const words = wordsFor(goal.language);
  return {
    ...frame(goal, words.notice[idle.cause], idle.cause === "done" ? "good" : "ask"),
    blocks: explain(words, goal, idle),
  };
}

/** What replaces a card that no longer applies. */
export function retiredCard(goal: GoalFacts, title: string, text: string): Card {
  return { ...frame(goal, title, "over"), blocks: [essential(plain(text))] };
}
