import type { Evidence } from "../data/api.ts";
import { OutsideLink, Pill, When } from "../ui/bits.tsx";
import { t } from "../words/index.ts";
import { SOURCE } from "../words/names.ts";

export function Verdict({ evidence: { stale, passed } }: { evidence: Evidence }) {
  if (stale) return <Pill>{t("Stale")}</Pill>;
  return <Pill tone={passed ? "done" : "failed"}>{t(passed ? "Passed" : "Failed")}</Pill>;
}

export function EvidenceList({ evidence }: { evidence: readonly Evidence[] }) {
  return (
    <ul class="records">
      {evidence.map((item) => (
        <li key={item.seq}>
          <p class="meta">
            <Verdict evidence={item} />
            <b>{item.kind}</b>
            {item.ref && (
              <code>
                {item.ref} @ {item.revision}
              </code>
            )}
            {Object.entries(item.metrics ?? {}).map(([name, value]) => (
              <code key={name}>
                {name} = {value}
              </code>
            ))}
            <span>{t(SOURCE[item.source])}</span>
            <span>{item.agent}</span>
            <When at={item.at} />
          </p>
          <p class="prose">{item.summary}</p>
          {item.url && (
            <p>
              <OutsideLink url={item.url} />
            </p>
          )}
        </li>
      ))}
    </ul>
  );
}
