/** A goal's page and its tabs. */
import type { ComponentType } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { ApiError, type Goal, useQuery } from "../data/api.ts";
import { goalPath, useNavigate } from "../data/route.ts";
import { GateSheet } from "../gate/sheet.tsx";
import { TodoSheet } from "../todo/sheet.tsx";
import { Empty, Loaded, useTitle } from "../ui/elements.tsx";
import { type Phrase, t } from "../words/index.ts";
import { Board, TodoList } from "./board.tsx";
import { Deliveries } from "./deliveries.tsx";
import { Explore } from "./explore.tsx";
import { GoalHeader, RunningTurns } from "./header.tsx";
import { HistoryTab } from "./history.tsx";
import { Lessons } from "./lessons.tsx";
import { Questions } from "./questions.tsx";
import { QuotaTab } from "./quota.tsx";
import { AddAgent, Team, TokenDialog } from "./team.tsx";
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
  ["quota", "Quota", QuotaTab],
  ["history", "History", HistoryTab],
  ["deliveries", "Deliveries", Deliveries],
  ["explore", "Explore", Explore],
  ["lessons", "Lessons", Lessons],
];

const tabAt = (path: string | undefined): Tab => TABS.find(([tab]) => tab === path) ?? TABS[0];

/** Explore and Lessons get a tab only in a goal that uses them. */
function Tabs({ goal, current }: { goal: string; current: string }) {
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

const SHEETS = new Map([
  ["todos", TodoSheet],
  ["gates", GateSheet],
]);

function Content({ goal, path, me }: { goal: Goal; path: string[]; me: string }) {
  const health = useQuery("goal.health", { goal: goal.id }).data?.health;
  const navigate = useNavigate();
  const [kind = "", id = ""] = path;
  const Sheet = id ? SHEETS.get(kind) : undefined;
  // A todo or a gate opens over the tab that was showing.
  const beneath = useRef<string[]>([]);
  if (!Sheet) beneath.current = path;
  const [current, , View] = tabAt(beneath.current[0]);
  return (
    <>
      <GoalHeader goal={goal} health={health} />
      <Tabs goal={goal.id} current={current} />
      {current === "" && health?.agents === 0 && goal.role === "owner" && goal.status !== "closed" && (
        <div class="card callout">
          <p>
            <strong>{t("Next, add an agent")}</strong>
            {t("You get its token, and the commands that connect it.")}
          </p>
          <AddAgent goal={goal.id} />
        </div>
      )}
      {current === "" && health && <RunningTurns goal={goal.id} health={health} />}
      <View goal={goal} filter={beneath.current[1]} />
      {Sheet && <Sheet goal={goal} id={id} me={me} onClose={() => navigate(goalPath(goal.id, ...beneath.current))} />}
      <TokenDialog goal={goal.id} />
    </>
  );
}

export function GoalPage({ id, path, me }: { id: string; path: string[]; me: string }) {
  useTitle(id);
  const query = useQuery("goal.get", { goal: id });
  if (query.error instanceof ApiError && ["not_found", "invalid_input"].includes(query.error.code)) {
    return (
      <>
        <div class="page-head">
          <h1>{t("Not found")}</h1>
        </div>
        <Empty title={t("There is no such goal that you can see")}>
          {t("Check the link, or ask an owner to add you.")}
          <a class="button" href="goals">
            {t("Your goals")}
          </a>
        </Empty>
      </>
    );
  }
  return <Loaded query={query}>{({ goal }) => <Content goal={goal} path={path} me={me} />}</Loaded>;
}
