/** A cell is written in one form, read in another, and sent in an event in a third. A select is stored as its option's id. */
import { fieldNamed, newId, refuse } from "./model.ts";

const isText = (value) => typeof value === "string";
const RULES = {
  1: [1254060, isText],
  2: [1254061, (value) => typeof value === "number"],
  3: [1254062, isText],
  5: [1254064, Number.isInteger],
  11: [1254066, (value) => Array.isArray(value) && value.every(({ id }) => isText(id))],
  15: [1254068, (value) => isText(value.text) && URL.canParse(value.link)],
};

export function checkCells(table, fields) {
  for (const [name, value] of Object.entries(fields)) {
    const [code, fits] = RULES[fieldNamed(table, name).type];
    if (value !== null && !fits(value)) refuse(code, `FieldConvFail: ${name}`);
  }
}

function optionFor(field, name) {
  if (!field.options.some((option) => option.name === name)) field.options.push({ id: newId("opt"), name });
  return field.options.find((option) => option.name === name).id;
}

export function withCells(table, cells, fields) {
  const next = { ...cells };
  for (const [name, value] of Object.entries(fields)) {
    const field = fieldNamed(table, name);
    if (value === null || value === "") delete next[field.id];
    else next[field.id] = field.type === 3 ? optionFor(field, value) : value;
  }
  return next;
}

/** Lark splits text at its links. */
const pieces = (text) =>
  text
    .split(/(https?:\/\/\S+)/)
    .filter(Boolean)
    .map((part) => (/^https?:/.test(part) ? { type: "url", text: part, link: part } : { type: "text", text: part }));

/** The cells by name, as they were written. */
export function plainCells(table, cells) {
  const shown = (field) =>
    field.type === 3 ? field.options.find(({ id }) => id === cells[field.id])?.name : cells[field.id];
  return Object.fromEntries(
    table.fields.map((field) => [field.name, shown(field)]).filter(([, value]) => value !== undefined),
  );
}

export function searchedCells(table, cells, names) {
  const asked = Object.entries(plainCells(table, cells)).filter(([name]) => names?.includes(name) ?? true);
  return Object.fromEntries(
    asked.map(([name, value]) => [name, fieldNamed(table, name).type === 1 ? pieces(value) : value]),
  );
}

export function eventCells(fields, cells) {
  return fields.map(({ id, type }) => {
    const value = cells[id];
    if (value === undefined) return { field_id: id, field_value: "" };
    const rich = { 1: () => pieces(value), 11: () => value, 15: () => [{ type: "url", ...value }] }[type];
    return { field_id: id, field_value: rich ? JSON.stringify(rich()) : String(value) };
  });
}
