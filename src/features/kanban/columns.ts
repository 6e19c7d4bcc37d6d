import { PRIORITIES, STATUSES } from "../../core/kernel/model.ts";
import type { Sheet } from "./sql/model.ts";
import type { BaseWords } from "./words.ts";

/** Lark's number for each type of field. */
export const TYPES = { text: 1, number: 2, select: 3, date: 5, link: 15 } as const;

export interface Column {
  id: keyof BaseWords["columns"];
  type: keyof typeof TYPES;
  /** A select's values. One with none takes any name. */
  choices?: readonly string[];
}

export const SHEETS = ["tasks", "goals"] as const;

/** In the order in which a card shows them. Lark makes the first the card's title, and it cannot be a select. */
export const COLUMNS: Record<Sheet, readonly Column[]> = {
  tasks: [
    { id: "title", type: "text" },
    { id: "status", type: "select", choices: STATUSES.filter((status) => status !== "cancelled") },
    { id: "priority", type: "select", choices: PRIORITIES },
    { id: "notice", type: "text" },
    { id: "holder", type: "text" },
    { id: "until", type: "date" },
    { id: "gate", type: "text" },
    { id: "evidence", type: "text" },
    { id: "freshness", type: "select", choices: ["fresh", "stale", "failed"] },
    { id: "handoff", type: "text" },
    { id: "link", type: "link" },
    { id: "goal", type: "select" },
    { id: "todo", type: "text" },
  ],
  goals: [
    { id: "goal", type: "text" },
    { id: "objective", type: "text" },
    { id: "state", type: "select", choices: ["active", "paused", "closed"] },
    { id: "quota", type: "text" },
    { id: "gates", type: "number" },
    { id: "questions", type: "text" },
    { id: "link", type: "link" },
  ],
};

/** The column by which a row is known when its record id is not. */
export const KEY = { tasks: "todo", goals: "goal" } as const;

export const labelOf = (words: BaseWords, choice: string) => words.choices[choice] ?? choice;

/** A column as Lark's API takes it. */
export function fieldFor({ id, type, choices = [] }: Column, words: BaseWords, name = words.columns[id]) {
  const properties: Partial<Record<Column["type"], object>> = {
    select: { options: choices.map((choice, color) => ({ name: labelOf(words, choice), color })) },
    date: { date_formatter: "yyyy-MM-dd HH:mm" },
    number: { formatter: "0" },
  };
  return { field_name: name, type: TYPES[type], property: properties[type] };
}
