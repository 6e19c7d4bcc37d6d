import { useState } from "preact/hooks";
import type { Goal } from "../data/api.ts";
import { now } from "../data/live.ts";
import { useQuery } from "../data/query.ts";
import { navigate, todoPath } from "../data/route.ts";
import { Empty, Loaded, Section } from "../ui/bits.tsx";
import { dateTime } from "../words/format.ts";
import { t } from "../words/index.ts";
import { ExportButton } from "./trajectory-export.tsx";
import { TrajectoryGraph } from "./trajectory-graph.tsx";

const MIN_SPAN_MS = 1000;
/** A period that ends this close to now goes on following the work. */
const FOLLOW_MS = 60_000;

export function TrajectoryTab({ goal }: { goal: Goal }) {
  const [period, setPeriod] = useState<{ from?: string; to?: string }>({});
  const query = useQuery("trajectory.get", { goal: goal.id, ...period }, { keep: true, restMs: 5000 });
  return (
    <Loaded query={query}>
      {({ trajectory }) => {
        const [from, to] = [Date.parse(trajectory.from), Date.parse(trajectory.to)];
        const [span, whole] = [to - from, !period.from && !period.to];
        function show(start: number, end: number): void {
          const first = Math.max(start, Date.parse(goal.created_at));
          const last = Math.max(first + MIN_SPAN_MS, first + end - start);
          setPeriod({
            from: new Date(first).toISOString(),
            to: last < now() - Math.min(FOLLOW_MS, span / 10) ? new Date(last).toISOString() : undefined,
          });
        }
        if (whole && trajectory.turns.length + trajectory.gates.length === 0) {
          return (
            <Empty title={t("No turns yet")}>
              {t("When an agent begins a turn, its work and its waits are drawn here.")}
            </Empty>
          );
        }
        const aside = (
          <>
            <div class="segments" role="group" aria-label={t("Period")}>
              <button
                type="button"
                disabled={trajectory.from <= goal.created_at}
                onClick={() => show(from - span / 2, to - span / 2)}
              >
                {t("Earlier")}
              </button>
              <button type="button" disabled={!period.to} onClick={() => show(from + span / 2, to + span / 2)}>
                {t("Later")}
              </button>
              <button type="button" onClick={() => show(to - span / 3, to)}>
                {t("Zoom in")}
              </button>
              <button type="button" disabled={whole} onClick={() => setPeriod({})}>
                {t("Show all")}
              </button>
            </div>
            <ExportButton goal={goal} period={period} />
          </>
        );
        return (
          <Section title={`${dateTime(from)} – ${dateTime(to)}`} aside={aside}>
            <div class="card padded">
              <TrajectoryGraph trajectory={trajectory} onZoom={show} onTodo={(id) => navigate(todoPath(goal.id, id))} />
            </div>
            <small class="wide-only">{t("Drag across the graph to zoom in. Click a turn to open its todo.")}</small>
          </Section>
        );
      }}
    </Loaded>
  );
}
