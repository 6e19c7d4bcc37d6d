import type { Goal } from "../core/kernel/model.ts";
import type { Card } from "./cards/card.ts";
import { gatesCard, homeCard, MOST_LISTED } from "./cards/home.ts";
import { gatesWaitingFor, openGatesOf } from "./sql/gates.ts";
import { liveGoalsOf } from "./sql/goals.ts";
import type { Visit } from "./visit.ts";

/** Everything that waits for the visitor, in the language of the goal that they were last busy with. */
export async function homeOf({ service, person, language }: Visit): Promise<Card> {
  if (!person) return homeCard(language, [], 0, []);
  const { sql } = service.database;
  const [goals, gates] = await Promise.all([liveGoalsOf(sql, person.id), gatesWaitingFor(sql, person.id, MOST_LISTED)]);
  const waiting = gates.flatMap((gate) => {
    const goal = goals.find(({ id }) => id === gate.goal);
    return goal ? { goal, gate, movedTo: gate.moved_to } : [];
  });
  return homeCard(goals[0]?.language ?? language, waiting, gates[0]?.total ?? 0, goals);
}

export async function gatesOf({ service }: Visit, goal: Goal): Promise<Card> {
  const gates = await openGatesOf(service.database.sql, goal.id, MOST_LISTED);
  return gatesCard(
    goal,
    gates.map((gate) => ({ goal, gate, movedTo: gate.moved_to })),
    gates[0]?.total ?? 0,
  );
}
