import { act, type Goal, type OutputOf, useQuery } from "../data/api.ts";
import { gatePath } from "../data/route.ts";
import { Empty, ErrorMessage, Loaded, Pill, Section } from "../ui/elements.tsx";
import { useAction } from "../ui/form.tsx";
import { Pager, Table, usePages } from "../ui/lists.tsx";
import { type Phrase, t } from "../words/index.ts";

type Lesson = OutputOf<"lesson.list">["lessons"][number];

const STATUS: Record<Lesson["status"], [label: Phrase, tone: string]> = {
  proposed: ["Proposed", "user_gate"],
  accepted: ["Accepted", "done"],
  retired: ["Retired", "todo"],
};

export function Lessons({ goal: { id: goal, role } }: { goal: Goal }) {
  const pages = usePages();
  const query = useQuery("lesson.list", { goal, cursor: pages.cursor }, { keep: true });
  const { error, run } = useAction();
  const actions = ({ id: lesson, status }: Lesson) => (
    <div class="actions end">
      <button
        type="button"
        class="small"
        disabled={status === "accepted"}
        onClick={() => run(() => act("lesson.accept", { goal, lesson }))}
      >
        {t("Accept")}
      </button>
      <button
        type="button"
        class="small"
        disabled={status === "retired"}
        onClick={() => run(() => act("lesson.retire", { goal, lesson }))}
      >
        {t("Retire")}
      </button>
    </div>
  );
  return (
    <Loaded query={query}>
      {({ agents, lessons, next_cursor }) => (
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
          {lessons.length === 0 ? (
            <Empty title={t("No lessons yet")}>
              {t("While lessons are on, an owner's comment on a gate becomes a proposed lesson.")}
            </Empty>
          ) : (
            <Table
              rows={lessons}
              rowKey={({ id }) => id}
              columns={[
                [t("Lesson"), ({ text }) => text, "lead"],
                [t("Status"), ({ status }) => <Pill tone={STATUS[status][1]}>{t(STATUS[status][0])}</Pill>],
                [
                  t("Came from"),
                  ({ source }) => (
                    <a class="link clamp" href={gatePath(goal, source.gate)}>
                      {source.question}
                    </a>
                  ),
                ],
                role === "owner" && [t("Actions"), actions, "controls"],
              ]}
            />
          )}
          <Pager pages={pages} next={next_cursor} />
        </Section>
      )}
    </Loaded>
  );
}
