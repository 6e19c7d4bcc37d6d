import type { Schema } from "./manifest.ts";

/** The schema of a field's value when it is not null. */
export function valueSchema(schema: Schema): Schema {
  const value = schema.anyOf?.find((choice) => choice.type !== "null");
  if (value) return { ...schema, anyOf: undefined, ...valueSchema(value) };
  return Array.isArray(schema.type) ? { ...schema, type: schema.type.find((type) => type !== "null") } : schema;
}

export function isNullable(schema: Schema): boolean {
  return [schema.type].flat().includes("null") || (schema.anyOf?.some(isNullable) ?? false);
}

export function requires(schema: Schema, field: string): boolean {
  return schema.required?.includes(field) ?? false;
}
