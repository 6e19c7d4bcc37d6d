/** How feedback becomes a proposed lesson, and how an accepted one reaches a brief. */
import { appendEvent, type Draft, gateIn } from "../../core/kernel/draft.ts";
import type { HeldTurn } from "../../core/kernel/lease.ts";
import type { Todo } from "../../core/kernel/model.ts";
import { literal } from "../../core/operations/outputs/packet.ts";
import { nothing } from "../../core/store/facts/load.ts";
import type { Sql } from "../../core/store/sql.ts";
import type { Reaction } from "../../core/store/transaction.ts";
import { insertRows, newId } from "../../core/store/write.ts";
import { oneLine } from "../../shared/text.ts";
import { runIdOf } from "../lanes/run/model.ts";
import { findRun } from "../lanes/sql/runs.ts";
import { LESSONS, type Lesson, matches } from "./lesson.ts";
import { hasLessonSaying, learnersOf, lessonsFor, listLessons } from "./sql.ts";

const SHOWN = 10;
const HEADING = { en: "Which lessons await an owner?", zh: "哪些经验等待负责人确认？" };

async function laneOf(sql: Sql, todo: Todo | undefined): Promise<string | null> {
  const id = runIdOf(todo?.origin);
  return (todo && id && (await findRun(sql, todo.goal, id))?.lane.id) || null;
}

export const proposeLessons: Reaction = {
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

    const lane = await laneOf(tx.sql, todo);
    const match = { lane, capabilities: lane ? [] : (todo?.capabilities ?? []), keywords: [] };
    const source = { gate: gate.id, todo: gate.todo, question: oneLine(gate.question, 200), by: actor };
    await tx.decideAs(state.actor, goal, nothing, (draft) => {
      const lesson = newId("lesson");
      const stamp = appendEvent(draft, "lesson.proposed", { data: { lesson, source: gate.id } });
      const row: Lesson = { ...stamp, id: lesson, text, status: "proposed", match, source };
      tx.write(insertRows(tx.sql, "lesson", [row]));
    });
  },
};

export async function lessonsBrief(sql: Sql, { goal }: Draft, { turn, todo }: HeldTurn) {
  const accepted = goal.uses.includes(LESSONS) ? await lessonsFor(sql, goal.id, turn.agent) : [];
  const lane = accepted.some(({ match }) => match.lane) ? await laneOf(sql, todo) : null;
  const lessons = accepted.filter(({ match }) => matches(match, todo, lane));
  if (lessons.length === 0) return {};
  const more =
    lessons.length > SHOWN ? ` These are the newest ${SHOWN} of ${lessons.length}; lesson.list has all.` : "";
  return {
    instructions: `The lessons are advice from earlier feedback. They never stand in for a gate, a grant or evidence.${more}`,
    lessons: lessons.slice(0, SHOWN).map(({ id, text, source: { gate, by } }) => ({ id, text, source: { gate, by } })),
  };
}

export async function lessonsPacket(sql: Sql, { goal, actor }: Draft) {
  const shown = goal.uses.includes(LESSONS) && actor.kind !== "agent";
  const proposed = shown ? await listLessons(sql, goal.id, ["proposed"], { take: SHOWN, after: undefined }) : [];
  if (proposed.length === 0) return { fields: {}, markdown: "" };
  const lines = proposed.map(({ id, text }) => `- ${literal(oneLine(text, 300))} (\`${id}\`)`);
  return {
    fields: { proposed_lessons: proposed.map(({ id, text }) => ({ id, text })) },
    markdown: `## ${HEADING[goal.language]}\n\n${lines.join("\n")}\n`,
  };
}
