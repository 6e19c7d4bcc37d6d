/** How feedback becomes a proposed lesson, and how an accepted one reaches a brief. */
import type { ChatFeatureParts } from "../../chat/commands/command.ts";
import { appendEvent, type Draft, gateIn } from "../../core/kernel/draft.ts";
import type { HeldTurn } from "../../core/kernel/lease.ts";
import type { Todo } from "../../core/kernel/model.ts";
import { literal } from "../../core/operations/outputs/packet.ts";
import { lanesOf, type Runtime } from "../../core/runtime/runtime.ts";
import type { Feature } from "../../core/runtime/service.ts";
import { nothing } from "../../core/store/facts/load.ts";
import type { Sql } from "../../core/store/sql.ts";
import type { Reaction } from "../../core/store/transaction.ts";
import { insertRows, newId } from "../../core/store/write.ts";
import { oneLine } from "../../shared/text.ts";
import { lessonCommand } from "./command.ts";
import { lessonOperations } from "./operations.ts";
import { hasLessonSaying, LESSONS, type Lesson, learnersOf, lessonsFor, listLessons, matches } from "./sql.ts";

const SHOWN = 10;
const HEADING = { en: "Which lessons await an owner?", zh: "哪些经验等待负责人确认？" };

async function laneOf(runtime: Runtime, sql: Sql, todo: Todo | undefined): Promise<string | null> {
  return (todo && (await lanesOf(runtime)?.runOf(sql, todo))?.lane) ?? null;
}

const proposeLessons = (runtime: Runtime): Reaction => ({
  on: ["gate.answered", "gate.voted"],
  when: ({ actor }, { goal }) => goal.uses.includes(LESSONS) && goal.owners.includes(actor),
  async run(tx, { goal, gate: id, actor }, state) {
    const gate = gateIn(state, id ?? "");
    const text = gate.votes.find(({ by }) => by === actor)?.comment;
    if (!text) return;
    const todo = state.todos.get(gate.todo ?? "");
    const learners = await learnersOf(tx.sql, goal);
    // A lane's gate comes before anyone has taken its todo, so it is about no agent in particular.
    const about = [...gate.agents, ...(todo?.authors ?? [])];
    const wanted = about.length > 0 ? about.some((agent) => learners.includes(agent)) : learners.length > 0;
    if (!wanted || (await hasLessonSaying(tx.sql, goal, text))) return;

    const lane = await laneOf(runtime, tx.sql, todo);
    const match = { lane, capabilities: lane ? [] : (todo?.capabilities ?? []), keywords: [] };
    const source = { gate: gate.id, todo: gate.todo, question: oneLine(gate.question, 200), by: actor };
    await tx.decideAs(state.actor, goal, nothing, (draft) => {
      const lesson = newId("lesson");
      const stamp = appendEvent(draft, "lesson.proposed", { data: { lesson, source: gate.id } });
      const row: Lesson = { ...stamp, id: lesson, text, status: "proposed", match, source };
      tx.write(insertRows(tx.sql, "lesson", [row]));
    });
  },
});

async function lessonsBrief(runtime: Runtime, sql: Sql, { goal }: Draft, { turn, todo }: HeldTurn) {
  const accepted = goal.uses.includes(LESSONS) ? await lessonsFor(sql, goal.id, turn.agent) : [];
  const lane = accepted.some(({ match }) => match.lane) ? await laneOf(runtime, sql, todo) : null;
  const lessons = accepted.filter(({ match }) => matches(match, todo, lane));
  if (lessons.length === 0) return {};
  const more =
    lessons.length > SHOWN ? ` These are the newest ${SHOWN} of ${lessons.length}; lesson.list has all.` : "";
  return {
    instructions: `The lessons are advice from earlier feedback. They never stand in for a gate, a grant or evidence.${more}`,
    lessons: lessons.slice(0, SHOWN).map(({ id, text, source: { gate, by } }) => ({ id, text, source: { gate, by } })),
  };
}

async function lessonsPacket(sql: Sql, { goal, actor }: Draft) {
  const shown = goal.uses.includes(LESSONS) && actor.kind !== "agent";
  const proposed = shown ? await listLessons(sql, goal.id, ["proposed"], { take: SHOWN, after: undefined }) : [];
  if (proposed.length === 0) return { fields: {}, markdown: "" };
  const lines = proposed.map(({ id, text }) => `- ${literal(oneLine(text, 300))} (\`${id}\`)`);
  return {
    fields: { proposed_lessons: proposed.map(({ id, text }) => ({ id, text })) },
    markdown: `## ${HEADING[goal.language]}\n\n${lines.join("\n")}\n`,
  };
}

/** Turns people's feedback into lessons that later briefs carry. */
export const lessons: Feature<typeof lessonOperations> = {
  operations: lessonOperations,
  attach: (service): ChatFeatureParts => ({
    chatCommands: [lessonCommand],
    reactions: [proposeLessons(service)],
    addToBrief: (sql, state, hold) => lessonsBrief(service, sql, state, hold),
    addToPacket: lessonsPacket,
  }),
};
