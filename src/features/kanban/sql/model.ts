/** What the JSON columns of prisma/kanban.prisma hold. */
import type { Goal, Status } from "../../../core/kernel/model.ts";
import type { KanbanBase, KanbanRow } from "../../../core/store/generated/client.ts";

/** One of a Base's two tables. */
export type Sheet = "tasks" | "goals";

export type Cell = string | number | null;
export type Cells = Record<string, Cell>;

export interface Field {
  id: string;
  /** Its name when the fields were last listed. Lark's rows are keyed by it. */
  name: string;
  /** Each option's name, by its id. */
  options: Record<string, string>;
  /** The id of the option that stands for each of our values. */
  choices: Record<string, string>;
}

export interface Table {
  id: string;
  fields: Record<string, Field>;
}

export interface Layout {
  tables: Partial<Record<Sheet, Table>>;
  views: Record<string, { id: string; arranged: boolean }>;
  /** The table that Lark puts in a new Base, until it is deleted. */
  blank?: string;
  /** The app's own open id, which its writes come back under. */
  bot?: string;
  subscribed?: boolean;
  shared: string[];
}

export interface Fault {
  cause: string;
  fix: string;
  /** Whether the goals' chats have heard of it. */
  told?: boolean;
}

export interface Base extends Omit<KanbanBase, "language" | "layout" | "fault"> {
  language: Goal["language"];
  layout: Layout;
  fault: Fault | null;
}

export interface Row extends Omit<KanbanRow, "sheet" | "shown" | "revisions" | "notice"> {
  sheet: Sheet;
  shown: Cells;
  revisions: Record<string, number>;
  notice: { text: string; status: Status | null } | null;
}
