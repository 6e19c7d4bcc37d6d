import type { Goal } from "../data/api.ts";
import { useQuery } from "../data/query.ts";
import { goalPath } from "../data/route.ts";
import { HealthLine } from "../goal/health.tsx";
import { Meters } from "../goal/meters.tsx";
import { Loaded, useTitle, When } from "../ui/bits.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Pager, usePages } from "../ui/lists.tsx";
import { t } from "../words/index.ts";
import { NewGoalForm, Welcome } from "./new-goal.tsx";

const FROM_DONE = ["done", "review", "running", "claimed", "user_gate", "blocked", "todo"] as const;

function Progress({ goal: { counts, progress_at } }: { goal: Goal }) {
  const total = FROM_DONE.reduce((sum, status) => sum + counts[status], 0);
  return (
    <div class="meter">
      <div>
        <span>{t("Todos done")}</span>
        <span>
          <b>{counts.done}</b> / {total}
        </span>
      </div>
      <div class="bar">
        {FROM_DONE.map(
          (status) =>
            counts[status] > 0 &&
            status !== "todo" && (
              <i key={status} data-tone={status} style={{ width: `${(100 * counts[status]) / total}%` }} />
            ),
        )}
      </div>
      <small>
        {progress_at ? (
          <>
            {t("Last progress")} <When at={progress_at} />
          </>
        ) : (
          t("No progress yet")
        )}
      </small>
    </div>
  );
}

export function GoalsPage() {
  useTitle(t("Goals"));
  const pages = usePages();
  const list = useQuery("goal.list", { limit: 20, cursor: pages.cursor }, { keep: true, restMs: 1000 });
  if (list.data?.goals.length === 0 && !pages.cursor) return <Welcome />;
  return (
    <>
      <div class="page-head">
        <h1>{t("Goals")}</h1>
        <DialogButton label={t("New goal")} look="primary">
          {(close) => <NewGoalForm onCancel={close} />}
        </DialogButton>
      </div>
      <Loaded query={list}>
        {({ goals, next_cursor }) => (
          <>
            <ul class="card goal-list">
              {goals.map((goal) => (
                <li key={goal.id}>
                  <div>
                    <h2>
                      <a href={goalPath(goal.id)}>{goal.id}</a>
                    </h2>
                    <p class="clamp">{goal.objective}</p>
                    <HealthLine goal={goal} />
                  </div>
                  <Progress goal={goal} />
                  <Meters quota={goal.quota} />
                </li>
              ))}
            </ul>
            <Pager pages={pages} next={next_cursor} />
          </>
        )}
      </Loaded>
    </>
  );
}
