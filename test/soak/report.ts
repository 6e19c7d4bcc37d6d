import type { Json } from "./ledger.ts";
import type { Outcome } from "./run.ts";

/** What a run went through. One in which any of these never happened has not tested it, and does not pass. */
export function exercised({ accounts }: Outcome): Record<string, number> {
  const all = (field: "told" | "turns" | "gates" | "events"): Json[] => accounts.flatMap((account) => account[field]);
  const count = (items: Json[], test: (item: Json) => boolean) => items.filter(test).length;
  return {
    calls: all("told").length,
    events: all("events").length,
    turns: all("turns").length,
    "expired leases": count(all("turns"), ({ outcome }) => outcome === "expired"),
    "stale writes refused": count(all("told"), ({ reply }) => reply.error?.code === "lease_lost"),
    "waits for quota": count(all("told"), ({ reply }) => reply.reason === "quota_exhausted"),
    "waits for money": count(
      all("told"),
      ({ reply: { reason, quota } }) => reason === "quota_exhausted" && quota.usd && quota.usd_used >= quota.usd,
    ),
    gates: all("gates").length,
    "answers in Slack": count(all("gates"), ({ answer }) => answer?.via === "slack"),
    "answers in Lark": count(all("gates"), ({ answer }) => answer?.via === "lark"),
  };
}

const SHOWN_PER_KIND = 3;
const inWords = (counts: Record<string, number>) =>
  Object.entries(counts)
    .map(([what, count]) => `${count} ${what}`)
    .join(", ");

export function describe(outcome: Outcome): string[] {
  const { violations, faults, memory } = outcome;
  const kinds = [...new Set(violations.map(({ kind }) => kind))];
  return [
    inWords(exercised(outcome)),
    `faults: ${Object.entries(faults)
      .sort()
      .map(([name, count]) => `${name} x${count}`)
      .join(", ")}`,
    ...Object.entries(memory).map(([role, samples]) => `${role}, MB by quarter: ${samples.join(", ")}`),
    ...kinds.flatMap((kind) => {
      const found = violations.filter((violation) => violation.kind === kind);
      return [
        `FOUND ${kind} x${found.length}`,
        ...found.slice(0, SHOWN_PER_KIND).map(({ detail }) => `  ${detail.slice(0, 1_000)}`),
      ];
    }),
  ];
}
