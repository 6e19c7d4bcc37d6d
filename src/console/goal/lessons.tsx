import { act, type Goal, type OutputOf } from "../data/api.ts";
import { gatePath } from "../data/route.ts";
import { Empty, ErrorMessage, Link, Loaded, Pill, Section } from "../ui/elements.tsx";
import { useAction } from "../ui/form.tsx";
import { Pager, Table, usePagedQuery } from "../ui/lists.tsx";
import { type Phrase, t } from "../words/index.ts";

type Lesson = OutputOf<"lesson.list">["lessons"][number];

const STATUS: Record<Lesson["status"], [label: Phrase, tone: string]> = {
  proposed: ["Proposed", "user_gate"],
  accepted: ["Accepted", "done"],
  retired: ["Retired", "todo"],
};

export function Lessons({ goal: { id: goal, role } }: { goal: Goal }) {
  const query = usePagedQuery("lesson.list", { goal });
  const { error, run } = useAction();
  const button = (label: Phrase, name: "lesson.accept" | "lesson.retire", lesson: string, disabled: boolean) => (
    <button type="button" class="small" disabled={disabled} onClick={() => run(() => act(name, { goal, lesson }))}>
      {t(label)}
    </button>
  );
  const actions = ({ id, status }: Lesson) => (
    <div class="actions end">
      {button("Accept", "lesson.accept", id, status === "accepted")}
      {button("Retire", "lesson.retire", id, status === "retired")}
    </div>
  );
  return (
    <Loaded query={query}>
      {({ agents, lessons }) => (
        <Section
          title={t("Lessons")}
          aside={
            <small>
              {agents.length > 0
                ? t("Accepted lessons reach {agents}.", { agents: agents.join(", ") })
                : t("Lessons are off.")}
            </small>
          }
        >
          <ErrorMessage error={error} />
          <Table
            rows={lessons}
            rowKey={({ id }) => id}
            columns={[
              [t("Lesson"), ({ text }) => text, "lead"],
              [t("Status"), ({ status }) => <Pill tone={STATUS[status][1]}>{t(STATUS[status][0])}</Pill>],
              [
                t("Came from"),
                ({ source }) => <Link href={gatePath(goal, source.gate)} text={source.question} clamp />,
              ],
              role === "owner" && [t("Actions"), actions, "controls"],
            ]}
            empty={
              <Empty title={t("No lessons yet")}>
                {t("While lessons are on, an owner's comment on a gate becomes a proposed lesson.")}
              </Empty>
            }
          />
          <Pager query={query} />
        </Section>
      )}
    </Loaded>
  );
}
