/** Changes to records, by the app or by a person. Each becomes an event if the Base is subscribed to. */
import { newId } from "./model.ts";
import { eventCells, withCells } from "./values.ts";

export const RECORDS_CHANGED = "drive.file.bitable_record_changed_v1";

export function addRecord(table, fields, madeAt) {
  const record_id = newId("rec");
  const cells = withCells(table, {}, fields);
  table.records.set(record_id, { cells, madeAt });
  return { record_id, action: "record_added", after_value: eventCells(table.fields, cells) };
}

export function editRecord(table, record_id, fields) {
  const record = table.records.get(record_id);
  const before = record.cells;
  record.cells = withCells(table, before, fields);
  const changed = table.fields.filter(({ id }) => JSON.stringify(before[id]) !== JSON.stringify(record.cells[id]));
  const values = { before_value: eventCells(changed, before), after_value: eventCells(changed, record.cells) };
  return { record_id, action: "record_edited", ...values };
}

export function deleteRecord(table, record_id) {
  const { cells } = table.records.get(record_id);
  table.records.delete(record_id);
  return { record_id, action: "record_deleted", before_value: eventCells(table.fields, cells) };
}

export function appendEvent(state, base, table, editor, action_list) {
  const event = {
    file_type: "bitable",
    file_token: base.token,
    table_id: table.id,
    revision: ++table.revision,
    ...(editor && { operator_id: { open_id: editor } }),
    action_list,
  };
  if (base.subscribed) state.events.push([RECORDS_CHANGED, event]);
  return event;
}
