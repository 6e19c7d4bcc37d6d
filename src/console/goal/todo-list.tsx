import type { Goal, Todo } from "../data/api.ts";
import { useQuery } from "../data/query.ts";
import { goalPath, navigate, todoPath } from "../data/route.ts";
import { Empty, Loaded, Pill, Section, When } from "../ui/bits.tsx";
import { Pager, Select, Table, usePages } from "../ui/lists.tsx";
import { count } from "../words/format.ts";
import { t } from "../words/index.ts";
import { STATUS } from "../words/names.ts";
import { remarkOn } from "./board.tsx";

const STATUSES = Object.keys(STATUS) as Todo["status"][];

export function TodoList({ goal, filter }: { goal: Goal; filter?: string }) {
  const status = STATUSES.find((known) => known === filter);
  const pages = usePages(status);
  const query = useQuery("todo.list", { goal: goal.id, status, cursor: pages.cursor }, { keep: true });
  const options = STATUSES.map((name) => [name, `${t(STATUS[name])} (${count(goal.counts[name])})`] as const);
  const aside = (
    <Select
      label={t("Status")}
      value={status ?? ""}
      options={[["", t("Any status")], ...options]}
      onChange={(chosen) => navigate(goalPath(goal.id, "list", chosen))}
    />
  );
  return (
    <Section title={t("Todos")} aside={aside}>
      <Loaded query={query}>
        {({ todos, next_cursor }) => (
          <>
            {todos.length === 0 ? (
              <Empty title={t("No todos here")}>{t("Choose another status, or add a todo.")}</Empty>
            ) : (
              <Table
                rows={todos}
                rowKey={({ id }) => id}
                columns={[
                  [
                    t("Title"),
                    (todo) => (
                      <>
                        <a class="link" href={todoPath(goal.id, todo.id)}>
                          {todo.title}
                        </a>{" "}
                        <small>{remarkOn(todo)}</small>
                      </>
                    ),
                    "lead",
                  ],
                  [t("Status"), (todo) => <Pill tone={todo.status}>{t(STATUS[todo.status])}</Pill>],
                  [
                    t("Priority"),
                    ({ priority }) => (
                      <span class="priority" data-level={priority}>
                        {priority}
                      </span>
                    ),
                  ],
                  [t("Held by"), ({ holder }) => holder],
                  [t("Added"), ({ created_at }) => <When at={created_at} />],
                ]}
              />
            )}
            <Pager pages={pages} next={next_cursor} />
          </>
        )}
      </Loaded>
    </Section>
  );
}
