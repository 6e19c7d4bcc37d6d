import { todoPath } from "../data/route.ts";
import { Section } from "../ui/bits.tsx";
import { AMOUNT, cost } from "../words/format.ts";
import { t } from "../words/index.ts";
import type { Health } from "./health.tsx";

function spent({ usd, tokens, estimated }: Health["running"][number]): string {
  const amounts = [
    usd !== null && cost(usd, estimated),
    tokens !== null && t("{amount} tokens", { amount: AMOUNT.tokens(tokens) }),
  ].filter(Boolean);
  return amounts.length > 0 ? t("Spent so far: {amounts}", { amounts: amounts.join(" · ") }) : "";
}

/** What the agents are doing now, and which of them cannot work. A turn that reports nothing is on the board alone. */
export function Running({ goal, health: { running, provider } }: { goal: string; health: Health }) {
  const reporting = running.filter((turn) => turn.activity || spent(turn));
  return (
    <>
      {provider.map(({ agent, detail }) => (
        <div key={agent} class="card callout">
          <p>
            <strong>{t("{agent} cannot use its model", { agent })}</strong>
            {detail && <span class="block">{detail}</span>}
            {t("The runner retries by itself.")}
          </p>
        </div>
      ))}
      {reporting.length > 0 && (
        <Section title={t("Running now")}>
          <ul class="card padded records">
            {reporting.map((turn) => (
              <li key={turn.id}>
                <p class="meta">
                  <b>{turn.agent}</b>
                  <a class="link" href={todoPath(goal, turn.todo)}>
                    {turn.title}
                  </a>
                  <span>{spent(turn)}</span>
                </p>
                {turn.activity && <p class="prose">{turn.activity}</p>}
              </li>
            ))}
          </ul>
        </Section>
      )}
    </>
  );
}
