/** A gate as a card with its answer buttons: alone, in a list, or in a sheet. */
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { shorten, visible } from "../../shared/text.ts";
import { act, type Gate, type Goal, useQuery, useTitles } from "../data/api.ts";
import { goalPath, todoPath } from "../data/route.ts";
import { EvidenceList } from "../todo/records.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { ErrorMessage, FactList, Loaded, Pill, When } from "../ui/elements.tsx";
import { useAction } from "../ui/form.tsx";
import { named, t } from "../words/index.ts";
import { DELIVERY, PLATFORM } from "../words/names.ts";

type Option = Gate["options"][number];

/** An option's label is the agent's, so the page says beside it what the option really does. */
function effectOf({ effect }: Option, { blocks, kind, command }: Gate): string {
  if (command) return t(effect === "approve" ? "It runs this once." : "It is told no and goes on.");
  if (effect === "revise")
    return t(kind === "review" ? "Sends the work back, with your comment." : "Work goes on, with your comment.");
  if (effect === "approve") return t(kind === "review" ? "Completes the todo." : "Work goes on.");
  const rejected = {
    todo: "Blocks the todo until an owner reopens it.",
    goal: "Pauses the goal.",
    nothing: "Tells the agent no.",
  } as const;
  return t(rejected[blocks]);
}

function AnswerButtons({ gate, onAnswered }: { gate: Gate; onAnswered?(label: string): void }) {
  const { busy, error, run } = useAction();
  const comment = useRef<HTMLTextAreaElement>(null);

  function choose(option: Option): void {
    const text = comment.current?.value.trim();
    if (option.effect === "revise" && !text) comment.current?.focus();
    run(async () => {
      if (option.effect === "revise" && !text) throw new Error(t("Say in the comment what should change."));
      await act("gate.answer", { goal: gate.goal, gate: gate.id, option: option.id, comment: text });
      onAnswered?.(option.label);
    });
  }

  const suggested = gate.recommend ?? gate.options.find(({ effect }) => effect === "approve")?.id;
  return (
    <div class="answer" aria-busy={busy}>
      <textarea
        ref={comment}
        rows={1}
        aria-label={t("Comment for the agent")}
        placeholder={t("Comment for the agent")}
      />
      <ErrorMessage error={error} />
      {gate.options.map((option) => (
        <div class="option" key={option.id}>
          <button
            type="button"
            class={option.effect === "reject" ? "danger" : option.id === suggested ? "primary" : ""}
            aria-describedby={`${gate.id}-${option.id}`}
            onClick={() => choose(option)}
          >
            {option.label}
          </button>
          <small id={`${gate.id}-${option.id}`}>
            {option.id === gate.recommend && <b>{t("Recommended.")} </b>}
            {effectOf(option, gate)}
            {option.description && <span>{option.description}</span>}
          </small>
        </div>
      ))}
    </div>
  );
}

const LONG_CONTEXT = 600;

interface Props {
  gate: Gate;
  me: string;
  showGoal?: boolean;
  todoTitle?: string | null;
  onAnswered?(label: string): void;
}

/** A host's command is shown once, whole, in place of the question that quotes it. */
function Asked({ gate: { question, command, asked_by } }: { gate: Gate }) {
  if (!command) return <p class="question">{question}</p>;
  return (
    <>
      <p class="question">{t("{agent} asks to run this command:", { agent: asked_by })}</p>
      <code class="command">{visible(command)}</code>
    </>
  );
}

function Context({ text }: { text: string }) {
  const [whole, showWhole] = useState(text.length <= LONG_CONTEXT);
  return (
    <div>
      <p class="prose">{whole ? text : shorten(text, LONG_CONTEXT)}</p>
      {!whole && (
        <button type="button" class="small" onClick={() => showWhole(true)}>
          {t("Show all")}
        </button>
      )}
    </div>
  );
}

function LatestEvidence({ goal, todo }: { goal: string; todo: string }) {
  const { data } = useQuery("evidence.list", { goal, todo, limit: 3 }, { restMs: 5000 });
  return data ? <EvidenceList evidence={data.evidence} /> : null;
}

function Votes({ gate }: { gate: Gate }) {
  return gate.votes.map(({ by, via, option, effect, comment, at }) => (
    <div key={by} class="vote">
      <p class="meta">
        <Pill tone={effect}>{gate.options.find(({ id }) => id === option)?.label}</Pill>
        <span>{t("{person}, in {place}", { person: by, place: named(PLATFORM, via) })}</span>
        <When at={at} />
      </p>
      {comment && <p class="prose">{comment}</p>}
    </div>
  ));
}

export function GateCard({ gate, me, showGoal, todoTitle, onAnswered }: Props) {
  const open = gate.status === "open";
  const subject = gate.subject && (
    <>
      {gate.subject.ref} @ {gate.subject.revision} {gate.subject_stale && <Pill tone="failed">{t("Has moved")}</Pill>}
    </>
  );
  const deliveries = gate.deliveries.map(
    ({ platform, status }) => `${named(PLATFORM, platform)}: ${named(DELIVERY, status)}`,
  );
  const asking = open && gate.may_answer && !gate.votes.some(({ by }) => by === me);
  return (
    <article class="card gate" data-open={open} aria-label={gate.question}>
      <div class="gate-question">
        <p class="meta">
          <Pill tone={open ? (gate.kind === "review" ? "review" : "user_gate") : undefined}>
            {t(gate.kind === "review" ? "Review" : gate.command ? "Permission" : "Question")}
          </Pill>
          {showGoal && (
            <a class="link" href={goalPath(gate.goal)}>
              {gate.goal}
            </a>
          )}
          <span>{t("from {asker}", { asker: gate.asked_by })}</span>
          <When at={gate.asked_at} />
        </p>
        <Asked gate={gate} />
        {gate.context && <Context text={gate.context} />}
        {open && showGoal && gate.kind === "review" && gate.todo && (
          <LatestEvidence goal={gate.goal} todo={gate.todo} />
        )}
        <FactList
          rows={[
            [
              t(gate.blocks === "todo" ? "Holds up" : "About"),
              gate.todo && todoTitle && (
                <a class="link" href={todoPath(gate.goal, gate.todo)}>
                  {todoTitle}
                </a>
              ),
            ],
            [t("Holds up"), gate.blocks === "goal" && t("The whole goal")],
            [t("Grants, once"), !gate.command && gate.action && <code>{gate.action}</code>],
            [t("Subject"), subject],
            [t("Approvals needed"), gate.needed > 1 && gate.needed],
            [t("Expires unapproved"), open && gate.deadline_at && <When at={gate.deadline_at} />],
            [t("Cards"), deliveries.join(" · ")],
          ]}
        />
      </div>
      <div class="gate-answer">
        <Votes gate={gate} />
        {asking && <AnswerButtons gate={gate} onAnswered={onAnswered} />}
        {open && !asking && (
          <p class="meta">
            {t("Waiting for {people}", { people: gate.approvers.filter((person) => person !== me).join(", ") })}
          </p>
        )}
        {gate.status === "withdrawn" && (
          <p>
            <Pill>{t("Withdrawn")}</Pill>
          </p>
        )}
        {gate.status === "expired" && (
          <p>
            <Pill tone="failed">{t("Expired")}</Pill>
          </p>
        )}
      </div>
    </article>
  );
}

const SETTLE_MS = 700;

/** When a card leaves, another slides under the pointer. A click that was meant for the first must not answer it. */
export function GateList({ ids, children }: { ids: readonly string[]; children: ComponentChildren }) {
  const list = useRef<HTMLDivElement>(null);
  const before = useRef(ids);
  useLayoutEffect(() => {
    if (before.current.some((id, place) => ids[place] !== id)) {
      list.current?.animate({ opacity: [0.4, 1], pointerEvents: ["none", "none"] }, SETTLE_MS);
    }
    before.current = ids;
  }, [ids.join()]);
  return (
    <div ref={list} class="gates">
      {children}
    </div>
  );
}

export function GateSheet({ goal, id, me, onClose }: { goal: Goal; id: string; me: string; onClose(): void }) {
  const query = useQuery("gate.get", { goal: goal.id, gate: id });
  const titles = useTitles(goal.id, [query.data?.gate.todo ?? null]);
  return (
    <Dialog sheet title={t("Gate")} onClose={onClose}>
      <Loaded query={query}>
        {({ gate }) => <GateCard gate={gate} me={me} showGoal todoTitle={titles.get(gate.todo ?? "")} />}
      </Loaded>
    </Dialog>
  );
}
