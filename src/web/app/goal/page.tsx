import type { ComponentType } from "preact";
import { useRef } from "preact/hooks";
import { Failure, type Goal } from "../data/api.ts";
import { useQuery } from "../data/query.ts";
import { goalPath, navigate } from "../data/route.ts";
import { GateSheet } from "../gate/sheet.tsx";
import { TodoSheet } from "../todo/sheet.tsx";
import { Empty, Loaded, useTitle } from "../ui/bits.tsx";
import { type Phrase, t } from "../words/index.ts";
import { AddAgent, TokenDialog } from "./agent-token.tsx";
import { Board } from "./board.tsx";
import { Deliveries } from "./deliveries.tsx";
import { GoalHeader } from "./header.tsx";
import { History } from "./history.tsx";
import { Questions } from "./questions.tsx";
import { Quota } from "./quota.tsx";
import { Team } from "./team.tsx";
import { TodoList } from "./todo-list.tsx";
import { TrajectoryTab } from "./trajectory.tsx";

function Overview({ goal }: { goal: Goal }) {
  return (
    <>
      <Questions goal={goal} />
      <h2 class="unseen">{t("Board")}</h2>
      <Board goal={goal} />
    </>
  );
}

const TABS: [path: string, label: Phrase, view: ComponentType<{ goal: Goal; filter?: string }>][] = [
  ["", "Overview", Overview],
  ["trajectory", "Trajectory", TrajectoryTab],
  ["list", "Todos", TodoList],
  ["team", "Team", Team],
  ["quota", "Quota", Quota],
  ["history", "History", History],
  ["deliveries", "Deliveries", Deliveries],
];

function Content({ goal, path, me }: { goal: Goal; path: string[]; me: string }) {
  const health = useQuery("goal.health", { goal: goal.id }).data?.health;
  const [kind, id = ""] = path;
  const Sheet = id ? { todos: TodoSheet, gates: GateSheet }[kind as "todos" | "gates"] : undefined;
  // A todo or a gate opens over the tab that was showing.
  const beneath = useRef<string[]>([]);
  if (!Sheet) beneath.current = path;
  const [current, , View] = TABS.find(([tab]) => tab === beneath.current[0]) ?? ["", "", Overview];
  return (
    <>
      <GoalHeader goal={goal} health={health} />
      <nav class="tabs" aria-label={t("Goal")}>
        {TABS.map(([tab, label]) => (
          <a
            key={tab}
            href={tab ? goalPath(goal.id, tab) : goalPath(goal.id)}
            aria-current={tab === current ? "page" : undefined}
          >
            {t(label)}
          </a>
        ))}
      </nav>
      {current === "" && health?.agents === 0 && goal.role === "owner" && goal.status !== "closed" && (
        <div class="card callout">
          <p>
            <strong>{t("Next, add an agent")}</strong>
            {t("You get its token, and the commands that connect it.")}
          </p>
          <AddAgent goal={goal.id} />
        </div>
      )}
      <View goal={goal} filter={beneath.current[1]} />
      {Sheet && <Sheet goal={goal} id={id} me={me} onClose={() => navigate(goalPath(goal.id, ...beneath.current))} />}
      <TokenDialog goal={goal.id} />
    </>
  );
}

export function GoalPage({ id, path, me }: { id: string; path: string[]; me: string }) {
  useTitle(id);
  const query = useQuery("goal.get", { goal: id });
  if (query.error instanceof Failure && ["not_found", "invalid_input"].includes(query.error.code)) {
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
