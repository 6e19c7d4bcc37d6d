import { act, type Goal, type OutputOf, type Todo, useQuery, useTitles } from "../data/api.ts";
import { todoPath } from "../data/route.ts";
import { GateCard } from "../gate/card.tsx";
import { ConfirmButton, Dialog } from "../ui/dialog.tsx";
import { ErrorMessage, FactList, Loaded, Pill, Priority, Section, When } from "../ui/elements.tsx";
import { useAction } from "../ui/form.tsx";
import { length, statusName, t } from "../words/index.ts";

import { NoteButton, TodoButton } from "./forms.tsx";
import { EvidenceList, Handoffs, Leases, Notes } from "./records.tsx";

function Actions({ goal, todo }: { goal: Goal; todo: Todo }) {
  const { error, run } = useAction();
  if (goal.role === "viewer" || goal.status === "closed") return null;
  const target = { goal: goal.id, todo: todo.id };
  const [owner, closed] = [goal.role === "owner", todo.closed_at !== null];
  return (
    <>
      <div class="actions">
        {owner && !closed && <TodoButton goal={goal.id} todo={todo} look="small" />}
        {owner && (closed || todo.status === "blocked") && (
          <button type="button" class="small" onClick={() => run(() => act("todo.reopen", target))}>
            {t("Reopen")}
          </button>
        )}
        <NoteButton {...target} look="small" />
        {owner && todo.holder && (
          <ConfirmButton
            label={t("Take back")}
            consequence={t("The turn of {agent} ends, and another agent may take the todo.", { agent: todo.holder })}
            run={() => act("lease.revoke", target)}
          />
        )}
        {owner && !closed && (
          <ConfirmButton
            label={t("Cancel todo")}
            look="small danger"
            consequence={t("Its turn ends, its gates are withdrawn, and what depends on it is blocked.")}
            run={() => act("todo.cancel", target)}
          />
        )}
      </div>
      <ErrorMessage error={error} />
    </>
  );
}

function About({ goal, todo }: { goal: string; todo: Todo }) {
  const titles = useTitles(goal, [todo.origin.todo, ...todo.depends_on]);
  const link = (id: string) => (
    <a key={id} class="link block" href={todoPath(goal, id)}>
      {titles.get(id) ?? id}
    </a>
  );
  return (
    <FactList
      rows={[
        [t("Blocked"), todo.blocked_reason],
        [t("Held by"), todo.holder],
        [t("Lease ends"), todo.lease_expires_at && <When at={todo.lease_expires_at} />],
        [t("Came from"), todo.origin.todo ? link(todo.origin.todo) : todo.origin.id],
        [t("Depends on"), todo.depends_on.length > 0 && todo.depends_on.map(link)],
        [t("Evidence needed"), todo.requires.join(", ")],
        [t("Capabilities"), todo.capabilities.join(", ")],
        [t("Write scope"), todo.write_scope.join(", ")],
        [t("Reviewed by"), todo.review && t(todo.review === "agent" ? "Another agent" : "A person")],
        [t("Not before"), todo.not_before && <When at={todo.not_before} />],
        [t("Runs every"), todo.every_seconds && length(todo.every_seconds)],
        [t("Id"), <code key="id">{todo.id}</code>],
      ]}
    />
  );
}

function Detail({ goal, me, reply }: { goal: Goal; me: string; reply: OutputOf<"todo.get"> }) {
  const { todo, gates, evidence, handoffs } = reply;
  return (
    <>
      <p class="meta">
        <Pill tone={todo.status}>{statusName(todo.status)}</Pill>
        <Priority level={todo.priority} />
        {todo.untrusted && <Pill tone="user_gate">{t("Text from outside the team")}</Pill>}
        <span>
          {t("Added")} <When at={todo.created_at} />
        </span>
      </p>
      {todo.description && <p class="prose">{todo.description}</p>}
      <About goal={goal.id} todo={todo} />
      <Actions goal={goal} todo={todo} />
      {gates.length > 0 && (
        <Section title={t("Gates")}>
          <div class="gates">
            {gates.toReversed().map((gate) => (
              <GateCard key={gate.id} gate={gate} me={me} />
            ))}
          </div>
        </Section>
      )}
      <Section title={t("Evidence")}>
        {evidence.length > 0 ? (
          <EvidenceList evidence={evidence.toReversed()} />
        ) : (
          <p class="meta">{t("None yet. An agent must bring evidence before this can be done.")}</p>
        )}
      </Section>
      {handoffs.length > 0 && (
        <Section title={t("Handoffs")}>
          <Handoffs handoffs={handoffs} />
        </Section>
      )}
      <Notes goal={goal.id} todo={todo.id} />
      <Leases goal={goal.id} todo={todo.id} />
    </>
  );
}

export function TodoSheet({ goal, id, me, onClose }: { goal: Goal; id: string; me: string; onClose(): void }) {
  const query = useQuery("todo.get", { goal: goal.id, todo: id });
  return (
    <Dialog sheet title={query.data?.todo.title ?? t("Todo")} onClose={onClose}>
      <Loaded query={query}>{(reply) => <Detail key={id} goal={goal} me={me} reply={reply} />}</Loaded>
    </Dialog>
  );
}
