import { RUNNER_FILES } from "../../shared/files.ts";
import { act, type Gate, type Goal, type OutputOf, type Todo, useQuery, useTitles } from "../data/api.ts";
import { todoPath } from "../data/route.ts";
import { isAboutWork } from "../gate/answer.tsx";
import { GateCard, WorkGate } from "../gate/card.tsx";
import { Landing } from "../review/change.tsx";
import { Work } from "../review/work.tsx";
import { Attachments } from "../ui/attachments.tsx";
import { ConfirmButton, Dialog } from "../ui/dialog.tsx";
import { ErrorMessage, FactList, Loaded, LongText, Pill, Priority, Section, When } from "../ui/elements.tsx";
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

const isOpen = ({ status }: Gate) => status === "open";

function Gates({ title, gates, me }: { title: string; gates: Gate[]; me: string }) {
  if (gates.length === 0) return null;
  return (
    <Section title={title}>
      <div class="gates">
        {gates.toReversed().map((gate) => (
          <GateCard key={gate.id} gate={gate} me={me} />
        ))}
      </div>
    </Section>
  );
}

function Detail({ goal, me, reply }: { goal: Goal; me: string; reply: OutputOf<"todo.get"> }) {
  const { todo, attachments } = reply;
  const asked = reply.gates.find((gate) => gate.status === "open" && isAboutWork(gate));
  const hasWork = asked || todo.change || attachments.some(({ name }) => name === RUNNER_FILES.transcript);
  const about = asked ? { gate: asked.id } : { todo: todo.id };
  const work = useQuery("review.get", hasWork ? { goal: goal.id, ...about } : null, { keep: true, restMs: 2000 });
  const review = hasWork ? work.data?.review : undefined;
  // What the work shows is not listed again below it.
  const gates = reply.gates.filter((gate) => gate !== asked);
  const evidence = reply.evidence.filter(({ seq }) => !review?.evidence.some((shown) => shown.seq === seq));
  const handoffs = reply.handoffs.filter(
    ({ turn }) => !turn || (turn !== review?.handoff?.turn && turn !== review?.verdict?.turn),
  );
  const transcripts = attachments.filter(
    ({ id, name }) => name === RUNNER_FILES.transcript && !review?.attachments.some((shown) => shown.id === id),
  );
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
      {todo.description && <LongText text={todo.description} most={hasWork ? 600 : Infinity} />}
      <About goal={goal.id} todo={todo} />
      <Actions goal={goal} todo={todo} />
      {todo.change && <Landing goal={goal.id} todo={todo} change={todo.change} />}
      {/* A question that waits comes before a diff of any length. */}
      <Gates title={t("Gates")} gates={hasWork ? gates.filter(isOpen) : gates} me={me} />
      {asked && (
        <Section title={asked.question}>
          <WorkGate gate={asked} me={me} />
        </Section>
      )}
      {hasWork && (
        <Loaded query={work}>{(shown) => <Work goal={goal} me={me} review={shown.review} gate={asked} />}</Loaded>
      )}
      {hasWork && <Gates title={t("Earlier gates")} gates={gates.filter((gate) => !isOpen(gate))} me={me} />}
      {(!hasWork || evidence.length > 0) && (
        <Section title={t(review ? "Earlier evidence" : "Evidence")}>
          {evidence.length > 0 ? (
            <EvidenceList evidence={evidence.toReversed()} />
          ) : (
            <p class="meta">{t("None yet. An agent must bring evidence before this can be done.")}</p>
          )}
        </Section>
      )}
      {handoffs.length > 0 && (
        <Section title={t("Handoffs")}>
          <Handoffs handoffs={handoffs} />
        </Section>
      )}
      {review && transcripts.length > 0 && (
        <Section title={t("Earlier transcripts, newest first")}>
          <Attachments files={transcripts.toReversed()} />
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
