/** A gate as a card with its answer buttons: alone, in a list, or in a sheet. */
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { visible } from "../../shared/text.ts";
import { type Gate, useQuery } from "../data/api.ts";
import { gatePath, goalPath, todoPath } from "../data/route.ts";
import { DiffSize, Warnings } from "../review/change.tsx";
import { EvidenceList } from "../todo/records.tsx";
import { Attachments } from "../ui/attachments.tsx";
import { FactList, Link, LongText, Pill, When } from "../ui/elements.tsx";
import { named, t } from "../words/index.ts";
import { DELIVERY, PLATFORM } from "../words/names.ts";
import { AnswerButtons, Answers, awaitsAnswerOf, isAboutWork } from "./answer.tsx";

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

/** Without its files, which are on the gate's page, so that the card's buttons stay in sight. */
function LatestEvidence({ goal, todo, revision }: { goal: string; todo: string; revision?: string }) {
  const { data } = useQuery("evidence.list", { goal, todo, limit: 3 }, { restMs: 5000 });
  return data ? (
    <EvidenceList evidence={data.evidence.map((item) => ({ ...item, attachments: [] }))} revision={revision} />
  ) : null;
}

function kindOf({ kind, cause, command }: Gate) {
  if (kind === "review") return "Review";
  if (cause === "landing") return "Landing";
  return command ? "Permission" : "Question";
}

function Origin({ gate, showGoal }: { gate: Gate; showGoal?: boolean }) {
  const tone = gate.kind === "review" ? "review" : "user_gate";
  return (
    <p class="meta">
      <Pill tone={gate.status === "open" ? tone : undefined}>{t(kindOf(gate))}</Pill>
      {showGoal && <Link href={goalPath(gate.goal)} text={gate.goal} />}
      <span>{t("from {asker}", { asker: gate.asked_by })}</span>
      <When at={gate.asked_at} />
    </p>
  );
}

/** What is left to say of a gate on a page that shows its work. A review's context is the handoff, which the work has. */
export function WorkGate({ gate, me }: { gate: Gate; me: string }) {
  return (
    <>
      <Origin gate={gate} showGoal />
      {gate.kind !== "review" && gate.context && <p class="warnings">{gate.context}</p>}
      <Answers gate={gate} me={me} />
    </>
  );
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
  const asking = awaitsAnswerOf(gate, me);
  return (
    <article class="card gate" data-open={open} aria-label={gate.question}>
      <div class="gate-question">
        <Origin gate={gate} showGoal={showGoal} />
        <Asked gate={gate} />
        {gate.context && <LongText text={gate.context} />}
        {gate.diff && (
          <p class="meta">
            <DiffSize diff={gate.diff} />
          </p>
        )}
        {open && gate.diff && <Warnings diff={gate.diff} />}
        <Attachments files={gate.attachments} />
        {open && showGoal && gate.kind === "review" && gate.todo && (
          <LatestEvidence goal={gate.goal} todo={gate.todo} revision={gate.diff?.revision} />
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
        <Answers gate={gate} me={me} />
        {asking && !gate.diff?.file && <AnswerButtons gate={gate} me={me} onAnswered={onAnswered} />}
        {asking && gate.diff?.file ? (
          <a class="button primary" href={gatePath(gate.goal, gate.id)}>
            {t("Review the changes")}
          </a>
        ) : (
          isAboutWork(gate) && (
            <p>
              <Link href={gatePath(gate.goal, gate.id)} text={t("See the work")} />
            </p>
          )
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
