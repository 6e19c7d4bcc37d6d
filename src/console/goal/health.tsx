import type { Goal, OutputOf } from "../data/api.ts";
import { useQuery } from "../data/query.ts";
import { Pill } from "../ui/bits.tsx";
import { relative } from "../words/format.ts";
import { named, type Phrase, t } from "../words/index.ts";
import { REASON } from "../words/names.ts";

export type Health = OutputOf<"goal.health">["health"];

const STATE: Record<Health["state"], Phrase> = {
  working: "Working",
  waiting: "Waiting on a human",
  throttled: "Throttled",
  spinning: "Spinning",
  idle: "Idle",
  paused: "Paused",
  closed: "Closed",
};

function why({ reason, spinning, state }: Health, { counts, quota }: Goal): string {
  if (state === "spinning" && spinning)
    return t("“{title}” has gone {turns} turns without progress.", { title: spinning.title, turns: spinning.stalls });
  if (state === "throttled" && quota.returns_at)
    return t("The quota is used up. It returns {when}.", { when: relative(quota.returns_at) });
  if (state !== "working") return named(REASON, reason);
  const agents = counts.claimed + counts.running;
  return agents === 1 ? t("One agent is at work.") : t("{agents} agents are at work.", { agents });
}

export function HealthText({ goal, health }: { goal: Goal; health: Health | undefined }) {
  if (!health) return <p class="health" />;
  const { state, reason, open_gates: gates, oldest_gate_at } = health;
  const when = oldest_gate_at ? relative(oldest_gate_at) : "";
  const asked =
    gates === 1
      ? t("One gate is open, asked {when}.", { when })
      : t("{gates} gates are open, the oldest asked {when}.", { gates, when });
  return (
    <p class="health">
      <Pill tone={state}>{t(STATE[state])}</Pill>
      <span>
        {reason !== "gate_open" && why(health, goal)} {gates > 0 && asked}
      </span>
    </p>
  );
}

export function HealthLine({ goal }: { goal: Goal }) {
  return <HealthText goal={goal} health={useQuery("goal.health", { goal: goal.id }, { restMs: 1000 }).data?.health} />;
}
