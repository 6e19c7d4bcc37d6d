import { useState } from "preact/hooks";
import { type Goal, type OutputOf, useQuery, useTitles } from "../data/api.ts";
import { gatePath, todoPath } from "../data/route.ts";
import { Notes } from "../todo/records.tsx";
import { Empty, Link, Pill, Section } from "../ui/elements.tsx";
import { Paged, Select, Table, usePagedQuery } from "../ui/lists.tsx";
import { dateTime, named, t } from "../words/index.ts";
import { EVENT, EVENT_NOUN, OUTCOME } from "../words/names.ts";

type Event = OutputOf<"event.list">["events"][number];

const DETAILS = ["option", "id", "role", "ref", "action", "fields", "platform", "channel"];

function Detail({ data }: Event) {
  if (typeof data.outcome === "string") return <Pill tone={data.outcome}>{named(OUTCOME, data.outcome)}</Pill>;
  const values = DETAILS.flatMap((field) => data[field]);
  const text = values.filter((value) => typeof value === "string").join(" · ");
  return text ? <small>{text}</small> : null;
}

function Events({ goal, events }: { goal: string; events: Event[] }) {
  const titles = useTitles(
    goal,
    events.map(({ todo }) => todo),
  );
  const what = ({ type, gate }: Event) =>
    gate ? <Link href={gatePath(goal, gate)} text={named(EVENT, type)} /> : named(EVENT, type);
  return (
    <Table
      rows={events}
      rowKey={({ seq }) => seq}
      empty={<Empty title={t("No such events")}>{t("Try a wider filter.")}</Empty>}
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
        [t("Todo"), ({ todo }) => todo && <Link href={todoPath(goal, todo)} text={titles.get(todo) ?? "…"} />, "lead"],
      ]}
    />
  );
}

export function HistoryTab({ goal: { id: goal } }: { goal: Goal }) {
  const [type, setType] = useState("");
  const [actor, setActor] = useState("");
  const query = usePagedQuery("event.list", {
    goal,
    type: type || null,
    actor: actor || null,
    newest_first: true,
    limit: 30,
  });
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
        <Paged query={query}>{({ events }) => <Events goal={goal} events={events} />}</Paged>
      </Section>
    </>
  );
}
