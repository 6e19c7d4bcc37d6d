import type { ComponentType } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Goal } from "../data/api.ts";
import { useQuery } from "../data/query.ts";
import { goalPath } from "../data/route.ts";
import { type Phrase, t } from "../words/index.ts";
import { Board } from "./board.tsx";
import { Deliveries } from "./deliveries.tsx";
import { Explore } from "./explore.tsx";
import { History } from "./history.tsx";
import { Lessons } from "./lessons.tsx";
import { Questions } from "./questions.tsx";
import { Quota } from "./quota.tsx";
import { Team } from "./team.tsx";
import { TodoList } from "./todo-list.tsx";
import { TrajectoryTab } from "./trajectory.tsx";

type Tab = [path: string, label: Phrase, view: ComponentType<{ goal: Goal; filter?: string }>];

function Overview({ goal }: { goal: Goal }) {
  return (
    <>
      <Questions goal={goal} />
      <h2 class="unseen">{t("Board")}</h2>
      <Board goal={goal} />
    </>
  );
}

const TABS: [Tab, ...Tab[]] = [
  ["", "Overview", Overview],
  ["trajectory", "Trajectory", TrajectoryTab],
  ["list", "Todos", TodoList],
  ["team", "Team", Team],
  ["quota", "Quota", Quota],
  ["history", "History", History],
  ["deliveries", "Deliveries", Deliveries],
  ["explore", "Explore", Explore],
  ["lessons", "Lessons", Lessons],
];

export const tabAt = (path: string | undefined): Tab => TABS.find(([tab]) => tab === path) ?? TABS[0];

/** Explore and Lessons get a tab only in a goal that uses them. */
export function Tabs({ goal, current }: { goal: string; current: string }) {
  const nodes = useQuery("explore.get", { goal, limit: 1 }, { restMs: 10_000 }).data?.nodes;
  const memory = useQuery("lesson.list", { goal, limit: 1 }, { restMs: 10_000 }).data;
  const unused: Record<string, boolean> = {
    explore: !nodes?.length,
    lessons: !memory?.agents.length && !memory?.lessons.length,
  };
  const bar = useRef<HTMLElement>(null);
  useEffect(() => {
    bar.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  }, [current, unused.explore]);
  return (
    <nav ref={bar} class="tabs" aria-label={t("Goal")}>
      {TABS.filter(([tab]) => tab === current || !unused[tab]).map(([tab, label]) => (
        <a
          key={tab}
          href={tab ? goalPath(goal, tab) : goalPath(goal)}
          aria-current={tab === current ? "page" : undefined}
        >
          {t(label)}
        </a>
      ))}
    </nav>
  );
}
