import { useState } from "preact/hooks";
import { visible } from "../../core/kernel/visible.ts";
import type { Gate, Goal } from "../data/api.ts";
import { useQuery } from "../data/query.ts";
import { goalPath, todoPath } from "../data/route.ts";
import { EvidenceList } from "../todo/evidence.tsx";
import { Facts, Pill, When } from "../ui/bits.tsx";
import { named, t } from "../words/index.ts";
import { DELIVERY, PLATFORM } from "../words/names.ts";
import { Answer } from "./answer.tsx";

const LONG_CONTEXT = 600;

interface Props {
  gate: Gate;
  me: string;
  mayAnswer: boolean;
  showGoal?: boolean;
  todoTitle?: string | null;
  onAnswered?(label: string): void;
}

/** Only decides whether buttons are shown. The service checks again when the answer comes. */
export function mayAnswer(goal: Goal, gate: Gate, me: string): boolean {
  return goal.owners.includes(me) || (gate.approvers.includes(me) && goal.approvers.includes(me));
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
      <p class="prose">{whole ? text : `${[...text].slice(0, LONG_CONTEXT).join("")}…`}</p>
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

export function GateCard({ gate, me, mayAnswer: allowed, showGoal, todoTitle, onAnswered }: Props) {
  const open = gate.status === "open";
  const subject = gate.subject && (
    <>
      {gate.subject.ref} @ {gate.subject.revision} {gate.subject_stale && <Pill tone="failed">{t("Has moved")}</Pill>}
    </>
  );
  const deliveries = gate.deliveries.map(
    ({ platform, status }) => `${named(PLATFORM, platform)}: ${named(DELIVERY, status)}`,
  );
  const asking = open && allowed && !gate.votes.some(({ by }) => by === me);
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
        <Facts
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
        {asking && <Answer gate={gate} onAnswered={onAnswered} />}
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
