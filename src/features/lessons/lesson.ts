/** Reward Memory: an owner's feedback, kept as advice for later work. No rule ever reads a lesson. */
import type { Todo } from "../../core/kernel/model.ts";

/** The name under which a goal records that Reward Memory has been turned on. */
export const LESSONS = "lessons";

export const LESSON_STATUSES = ["proposed", "accepted", "retired"] as const;

/** A todo matches if it meets every part that is set. */
export interface Match {
  lane: string | null;
  /** The todo needs one of these. */
  capabilities: readonly string[];
  /** Its title or description has one of these. */
  keywords: readonly string[];
}

export interface Lesson {
  id: string;
  goal: string;
  seq: number;
  text: string;
  status: (typeof LESSON_STATUSES)[number];
  match: Match;
  source: { gate: string; todo: string | null; question: string; by: string };
  at: Date;
}

export function matches({ lane, capabilities, keywords }: Match, todo: Todo, itsLane: string | null): boolean {
  const words = `${todo.title}\n${todo.description ?? ""}`.toLowerCase();
  return (
    (lane === null || lane === itsLane) &&
    (capabilities.length === 0 || capabilities.some((capability) => todo.capabilities.includes(capability))) &&
    (keywords.length === 0 || keywords.some((keyword) => words.includes(keyword)))
  );
}
