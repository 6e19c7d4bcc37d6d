import { useState } from "preact/hooks";
import { act, type Goal } from "../data/api.ts";
import { now } from "../data/live.ts";
import { useQuery } from "../data/query.ts";
import { Loaded, Section } from "../ui/bits.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Field, Form, numberOf, type Values } from "../ui/form.tsx";
import { Segments } from "../ui/lists.tsx";
import { length } from "../words/format.ts";
import { t } from "../words/index.ts";
import { RESOURCES } from "./meters.tsx";
import { QuotaChart } from "./quota-chart.tsx";

const DAY = 86_400;
const SPANS = [3600, DAY, 7 * DAY, 30 * DAY];

function ChangeQuota({ goal: { id, quota } }: { goal: Goal }) {
  function save({ slots, usd, tokens, hours }: Partial<Values>) {
    const window_seconds = hours ? Math.round(Number(hours) * 3600) : undefined;
    return act("goal.update", {
      goal: id,
      quota: { slots: numberOf(slots), usd: numberOf(usd), tokens: numberOf(tokens), window_seconds },
    });
  }
  return (
    <DialogButton label={t("Change quota")}>
      {(close) => (
        <Form submit={t("Save")} onCancel={close} onSubmit={(_, changed) => save(changed).then(close)}>
          <div class="pair">
            <Field name="slots" label={t("Turns")} step={1} initial={quota.slots} placeholder={t("no limit")} />
            <Field name="usd" label={t("US dollars")} step="any" initial={quota.usd} placeholder={t("no limit")} />
            <Field name="tokens" label={t("Tokens")} step={1} initial={quota.tokens} placeholder={t("no limit")} />
            <Field
              name="hours"
              label={t("Window, in hours")}
              step="any"
              required
              initial={quota.window_seconds / 3600}
            />
          </div>
          <small>{t("Blank is no limit, and 0 allows nothing.")}</small>
        </Form>
      )}
    </DialogButton>
  );
}

export function Quota({ goal }: { goal: Goal }) {
  const age = (now() - Date.parse(goal.created_at)) / 1000;
  const [span, setSpan] = useState(SPANS.find((seconds) => seconds > age) ?? 7 * DAY);
  const query = useQuery("quota.history", { goal: goal.id, span_seconds: span }, { keep: true, restMs: 3000 });
  const aside = (
    <>
      <Segments
        label={t("Period")}
        value={span}
        onChange={setSpan}
        options={SPANS.map((seconds) => [seconds, length(seconds)])}
      />
      {goal.role === "owner" && goal.status !== "closed" && <ChangeQuota goal={goal} />}
    </>
  );
  return (
    <Section title={t("Use over a rolling {window}", { window: length(goal.quota.window_seconds) })} aside={aside}>
      <Loaded query={query}>
        {({ points }) =>
          RESOURCES.filter(
            (name) => name === "slots" || goal.quota[name] !== null || points.some((point) => point[name] > 0),
          ).map((name) => <QuotaChart key={name} points={points} resource={name} limit={goal.quota[name]} />)
        }
      </Loaded>
      <small>{t("Costs are the agents' own reports. A turn that has not reported counts what it holds.")}</small>
    </Section>
  );
}
