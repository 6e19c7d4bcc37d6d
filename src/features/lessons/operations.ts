import { z } from "zod";
import { appendEvent } from "../../core/kernel/draft.ts";
import { markUsed } from "../../core/kernel/goal.ts";
import { notFound, Refusal } from "../../core/kernel/refusal.ts";
import { GoalId, Name, oneOf, set, Tag, text } from "../../core/operations/inputs/basic.ts";
import { ANYONE, type Call, operation, PEOPLE } from "../../core/operations/operation.ts";
import { Instant } from "../../core/operations/outputs/fields.ts";
import { bySeq, NextCursor, page, pageFields } from "../../core/operations/page.ts";
import { member } from "../../core/store/facts/goal.ts";
import { nothing, together } from "../../core/store/facts/load.ts";
import type { Store } from "../../core/store/store.ts";
import {
  findLesson,
  LESSON_STATUSES,
  LESSONS,
  type Lesson,
  learnersOf,
  listLessons,
  setLearners,
  updateLesson,
} from "./sql.ts";

/** Each turn reads them all, to find those that match. */
const MAX_ACCEPTED = 200;

const Names = z.array(z.string()).readonly();
const LessonShape = z
  .object({
    id: z.string(),
    text: z.string(),
    status: z.enum(LESSON_STATUSES),
    match: z.object({ lane: z.string().nullable(), capabilities: Names, keywords: Names }),
    source: z.object({ gate: z.string(), todo: z.string().nullable(), question: z.string(), by: z.string() }),
    at: Instant,
  })
  .meta({ id: "Lesson" });
const LessonReply = z.object({ lesson: LessonShape });
const Learners = z.object({ agents: Names.describe("Those for which lessons are on") });
const OneLesson = z.strictObject({ goal: GoalId, lesson: text(200).toLowerCase().describe("The lesson's id") });
const BY_AN_OWNER = { callers: PEOPLE, role: "owner" } as const;

function showLesson({ id, text, status, match, source, at }: Lesson): z.output<typeof LessonShape> {
  return { id, text, status, match, source, at: at.toISOString() };
}

function turnOnFor(store: Store, goal: string, agents: readonly string[]) {
  return store.change(async (tx) => {
    await tx.decide(goal, together(...agents.map((agent) => member("agent", agent, true))), (draft) => {
      if (agents.length > 0) markUsed(draft, LESSONS);
      appendEvent(draft, agents.length > 0 ? "lesson.enabled" : "lesson.disabled", { data: { agents } });
    });
    for (const statement of setLearners(tx.sql, goal, agents)) tx.write(statement);
    return { agents };
  });
}

function revise(
  { input: { goal, lesson: id }, store }: Call<z.output<typeof OneLesson>>,
  patch: (old: Lesson) => Partial<Lesson>,
) {
  return store.change(async (tx) => {
    await tx.decide(goal, nothing, () => {});
    const old = await findLesson(tx.sql, goal, id);
    if (!old) throw notFound("lesson", id);
    const lesson = { ...old, ...patch(old) };
    const change = lesson.status === old.status ? "edited" : lesson.status;
    const accepted =
      change === "accepted" ? await listLessons(tx.sql, goal, [change], { take: MAX_ACCEPTED, after: undefined }) : [];
    if (accepted.length >= MAX_ACCEPTED) {
      throw new Refusal("limit_reached", `A goal may have ${MAX_ACCEPTED} accepted lessons. Retire one first.`);
    }
    if (JSON.stringify(lesson) !== JSON.stringify(old)) {
      await tx.decide(goal, nothing, (draft) => appendEvent(draft, `lesson.${change}`, { data: { lesson: id } }));
      tx.write(updateLesson(tx.sql, lesson));
    }
    return { lesson: showLesson(lesson) };
  });
}

export const lessonOperations = [
  operation({
    name: "lesson.enable",
    summary:
      "Turn lessons on for these agents, and off for the rest. An owner's comments then become proposed lessons.",
    ...BY_AN_OWNER,
    input: z.strictObject({ goal: GoalId, agents: set(Name, 100).min(1).describe("Agents of this goal") }),
    output: Learners,
    run: ({ input, store }) => turnOnFor(store, input.goal, input.agents),
  }),

  operation({
    name: "lesson.disable",
    summary: "Turn lessons off. They are kept, and reach no brief.",
    ...BY_AN_OWNER,
    input: z.strictObject({ goal: GoalId }),
    output: Learners,
    run: ({ input, store }) => turnOnFor(store, input.goal, []),
  }),

  operation({
    name: "lesson.list",
    summary: "List lessons, newest first. An agent sees only accepted ones, and only while lessons are on for it.",
    callers: ANYONE,
    role: "viewer",
    readOnly: true,
    input: z.strictObject({ goal: GoalId, status: oneOf(LESSON_STATUSES).nullish(), ...pageFields }),
    output: Learners.extend({ lessons: z.array(LessonShape), next_cursor: NextCursor }),
    async run({ input, caller, store, runtime: { database } }) {
      await store.readGoal(input.goal);
      const agents = await learnersOf(database.sql, input.goal);
      const statuses = LESSON_STATUSES.filter((status) => status === (input.status ?? status)).filter(
        (status) => caller.kind !== "agent" || (status === "accepted" && agents.includes(caller.id)),
      );
      const { rows, next_cursor } = await page(input, bySeq, (slice) =>
        listLessons(database.sql, input.goal, statuses, slice),
      );
      return { agents, lessons: rows.map(showLesson), next_cursor };
    },
  }),

  operation({
    name: "lesson.accept",
    summary: "Accept a lesson, so that matching briefs carry it.",
    ...BY_AN_OWNER,
    input: OneLesson,
    output: LessonReply,
    run: (call) => revise(call, () => ({ status: "accepted" })),
  }),

  operation({
    name: "lesson.edit",
    summary: "Change a lesson's words, or which todos it matches.",
    ...BY_AN_OWNER,
    input: OneLesson.extend({
      text: text(2000).optional(),
      match: z
        .strictObject({
          lane: Name.nullable().default(null).describe("Only this lane's todos"),
          capabilities: set(Tag, 50).default([]).describe("Only todos that need one of these"),
          keywords: set(Tag, 20).default([]).describe("Only todos whose text has one of these"),
        })
        .optional()
        .describe("Replaces the match; {} matches every todo"),
    }),
    output: LessonReply,
    run: (call) => revise(call, (old) => ({ text: call.input.text ?? old.text, match: call.input.match ?? old.match })),
  }),

  operation({
    name: "lesson.retire",
    summary: "Turn down a proposed lesson, or take an accepted one out of briefs.",
    ...BY_AN_OWNER,
    input: OneLesson,
    output: LessonReply,
    run: (call) => revise(call, () => ({ status: "retired" })),
  }),
] as const;
