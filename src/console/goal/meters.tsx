import type { Goal } from "../data/api.ts";
import { AMOUNT } from "../words/format.ts";
import { t } from "../words/index.ts";

export const RESOURCE = { slots: "Turns", usd: "Spend", tokens: "Tokens" } as const;
export const RESOURCES = ["slots", "usd", "tokens"] as const;

function toneOf(share: number): string {
  if (share >= 1) return "failed";
  return share >= 0.8 ? "user_gate" : "running";
}

/** What is used of each limit. Turns always show, and money as soon as some is spent. */
export function Meters({ quota }: { quota: Goal["quota"] }) {
  const shown = RESOURCES.filter(
    (name) => name === "slots" || quota[name] !== null || (name === "usd" && quota.usd_used > 0),
  );
  return (
    <div class="meters">
      {shown.map((name) => {
        const [used, limit] = [quota[`${name}_used`], quota[name]];
        const share = limit === null ? 0 : limit === 0 ? 1 : Math.min(1, used / limit);
        return (
          <div class="meter" key={name}>
            <div>
              <span>{t(RESOURCE[name])}</span>
              <span>
                <b>{AMOUNT[name](used)}</b> / {limit === null ? t("no limit") : AMOUNT[name](limit)}
              </span>
            </div>
            {limit !== null && (
              <div class="bar">
                <i data-tone={toneOf(share)} style={{ width: `${share * 100}%` }} />
              </div>
            )}
          </div>
        );
      })}
    </div>
  );
}
