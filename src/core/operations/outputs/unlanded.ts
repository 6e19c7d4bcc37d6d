import { z } from "zod";
import { type UnlandedTodo, unlandedTodos, WAITS_FOR, waitsFor } from "../../store/reads/changes.ts";
import type { Sql } from "../../store/sql.ts";
import { showTodo, TodoShape } from "./todo.ts";

const UnlandedShape = TodoShape.pick({ id: true, title: true, change: true })
  .extend({
    waits_for: z.enum(WAITS_FOR).describe("What must happen next"),
    held_by: z.string().nullable().describe("A todo whose change must land first"),
  })
  .meta({ id: "Unlanded" });

function showUnlanded(todo: UnlandedTodo): z.output<typeof UnlandedShape> {
  const { id, title, change } = showTodo(todo);
  return { id, title, change, waits_for: waitsFor(todo), held_by: todo.held_by };
}

/** The fields of every reply that tells of work which is done and not landed. */
export const UnlandedList = z.object({
  unlanded: z.array(UnlandedShape).describe("The first changes that are done and not landed"),
  unlanded_total: z.int(),
});

export async function listUnlanded(sql: Sql, goal: string, limit: number): Promise<z.output<typeof UnlandedList>> {
  const todos = await unlandedTodos(sql, goal, limit);
  return { unlanded: todos.map(showUnlanded), unlanded_total: todos[0]?.total ?? 0 };
}
