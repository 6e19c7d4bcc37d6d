/** A view is arranged once. After that it is the team's to change. */
import { z } from "zod";
import { Anything, listAll } from "./calls.ts";
import { tableOf } from "./cells.ts";
import { because, isLarks } from "./faults.ts";
import type { Table } from "./sql/model.ts";
import { baseWords } from "./words.ts";
import type { Writer } from "./writer.ts";

const Listed = z.object({ view_id: z.string(), view_name: z.string() });

const statusIs = ({ fields: { status } }: Table, choice: string) => ({
  field_id: status?.id,
  operator: "is",
  value: JSON.stringify([status?.choices[choice]]),
});

async function filter(writer: Writer, view: string, conditions: object[]): Promise<boolean> {
  const body = { property: { filter_info: { conjunction: "or", conditions } } };
  await writer.call({ method: "PATCH", path: `${writer.path("tasks")}/views/${view}`, body }, Anything);
  return true;
}

/** Only a newer API can group a view, and not every tenant has it. */
async function group(writer: Writer, view: string, table: Table): Promise<boolean> {
  const path = `base/v3/bases/${writer.base.id}/tables/${table.id}/views/${view}/group`;
  try {
    await writer.call({ method: "PUT", path, body: { group_config: [{ field: table.fields.status?.id }] } }, Anything);
    return true;
  } catch (error) {
    if (!isLarks(error) || because(error, "busy")) throw error;
    return false;
  }
}

const VIEWS = {
  all: async () => true,
  kanban: group,
  queue: (writer, view, table) => filter(writer, view, [statusIs(table, "todo"), statusIs(table, "claimed")]),
  gates: (writer, view, { fields }) => filter(writer, view, [{ field_id: fields.gate?.id, operator: "isNotEmpty" }]),
} satisfies Record<string, (writer: Writer, view: string, table: Table) => Promise<boolean>>;

/** Returns the steps that are left to do by hand. */
export async function ensureViews(writer: Writer): Promise<string[]> {
  const { base, call } = writer;
  const { views } = base.layout;
  const words = baseWords(base.language);
  const table = tableOf(base, "tasks");
  const path = `${writer.path("tasks")}/views`;
  const listed = await listAll(call, { method: "GET", path }, Listed);

  for (const name of Object.keys(VIEWS) as (keyof typeof VIEWS)[]) {
    let view = views[name];
    if (!view || !listed.some(({ view_id }) => view_id === views[name]?.id)) {
      const body = { view_name: words.views[name], view_type: name === "kanban" ? "kanban" : "grid" };
      const { view_id } =
        listed.find(({ view_name }) => view_name === body.view_name) ??
        (await call({ method: "POST", path, body }, z.object({ view: Listed }))).view;
      view = { id: view_id, arranged: false };
      views[name] = view;
    }
    view.arranged ||= await VIEWS[name](writer, view.id, table);
    await writer.save();
  }
  return views.kanban?.arranged ? [] : [words.groupStep(words.views.kanban, table.fields.status?.name ?? "")];
}
