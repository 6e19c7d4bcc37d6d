import { useState } from "preact/hooks";
import { type Goal, type OutputOf, useQuery, useTitles } from "../data/api.ts";
import { gatePath, todoPath } from "../data/route.ts";
import { Notes } from "../todo/records.tsx";
import { Empty, Loaded, Pill, Section } from "../ui/elements.tsx";
import { Pager, Select, Table, usePages } from "../ui/lists.tsx";
import { dateTime, named, t } from "../words/index.ts";
import { EVENT, EVENT_NOUN, OUTCOME } from "../words/names.ts";

type Event = OutputOf<"event.list">["events"][number];

function Detail({ data }: Event) {
  if (typeof data.outcome === "string") return <Pill tone={data.outcome}>{named(OUTCOME, data.outcome)}</Pill>;
  const values = [
    data.option,
    data.id,
    data.role,
    data.ref,
    data.action,
    data.fields,
    data.platform,
    data.channel,
  ].flat();
  const text = values.filter((value) => typeof value === "string").join(" · ");
  return text ? <small>{text}</small> : null;
}

function Events({ goal, events }: { goal: string; events: Event[] }) {
  const titles = useTitles(
    goal,
    events.map(({ todo }) => todo),
  );
  const what = ({ type, gate }: Event) =>
    gate ? (
      <a class="link" href={gatePath(goal, gate)}>
        {named(EVENT, type)}
      </a>
    ) : (
      named(EVENT, type)
    );
  return (
    <Table
      rows={events}
      rowKey={({ seq }) => seq}
      columns={[
        [t("Time"), ({ at }) => <time dateTime={at}>{dateTime(at)}</time>, "dim bare"],
        [
          t("Event"),
          (event) => (
            <span class="event">
              {what(event)} <Detail {...event} />
            </span>
          ),
          "bare",
        ],
        [t("By"), ({ actor }) => actor, "bare"],
        [
          t("Todo"),
          ({ todo }) =>
            todo && (
              <a class="link" href={todoPath(goal, todo)}>
                {titles.get(todo) ?? "…"}
              </a>
            ),
          "lead",
        ],
      ]}
    />
  );
}

export function HistoryTab({ goal: { id: goal } }: { goal: Goal }) {
  const [type, setType] = useState("");
  const [actor, setActor] = useState("");
  const pages = usePages(`${type} ${actor}`);
  const query = useQuery(
    "event.list",
    { goal, type: type || null, actor: actor || null, newest_first: true, limit: 30, cursor: pages.cursor },
    { keep: true },
  );
  const members = useQuery("member.list", { goal, limit: 200 }, { restMs: 30_000 }).data?.members ?? [];
  const actors = [...new Set([...members.map(({ id }) => id), "loopgate", "admin"])];
  const aside = (
    <>
      <Select
        label={t("Event")}
        value={type}
        onChange={setType}
        options={[
          ["", t("All events")],
          ...Object.keys(EVENT_NOUN).map((noun) => [noun, named(EVENT_NOUN, noun)] as const),
        ]}
      />
      <Select
        label={t("By")}
        value={actor}
        onChange={setActor}
        options={[["", t("By anyone")], ...actors.map((id) => [id, id] as const)]}
      />
    </>
  );
  return (
    <>
      <Notes goal={goal} />
      <Section title={t("History")} aside={aside}>
        <Loaded query={query}>
          {({ events, next_cursor }) => (
            <>
              {events.length > 0 ? (
                <Events goal={goal} events={events} />
              ) : (
                <Empty title={t("No such events")}>{t("Try a wider filter.")}</Empty>
              )}
              <Pager pages={pages} next={next_cursor} />
            </>
          )}
        </Loaded>
      </Section>
    </>
  );
}
