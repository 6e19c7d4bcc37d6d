import { useRef } from "preact/hooks";
import { Failure, type Goal } from "../data/api.ts";
import { useQuery } from "../data/query.ts";
import { goalPath, navigate } from "../data/route.ts";
import { GateSheet } from "../gate/sheet.tsx";
import { TodoSheet } from "../todo/sheet.tsx";
import { Empty, Loaded, useTitle } from "../ui/bits.tsx";
import { t } from "../words/index.ts";
import { AddAgent, TokenDialog } from "./agent-token.tsx";
import { GoalHeader } from "./header.tsx";
import { Running } from "./running.tsx";
import { Tabs, tabAt } from "./tabs.tsx";

const SHEETS = new Map([
  ["todos", TodoSheet],
  ["gates", GateSheet],
]);

function Content({ goal, path, me }: { goal: Goal; path: string[]; me: string }) {
  const health = useQuery("goal.health", { goal: goal.id }).data?.health;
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
      {current === "" && health && <Running goal={goal.id} health={health} />}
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
