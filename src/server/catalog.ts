import { z } from "zod";
import type { Operation } from "../core/operations/operation.ts";
import type { OperationEntry, Schema } from "../shared/manifest.ts";

/** A declaration as JSON Schema. Replies may gain fields, so their objects are left open. */
export function jsonSchema(declared: z.ZodType, io: "input" | "output"): Schema {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(declared, {
    io,
    unrepresentable: "any",
    override({ jsonSchema: node }) {
      if (io === "output" && node.additionalProperties === false) delete node.additionalProperties;
      delete node.id;
      delete node.readOnly;
      if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
      if (node.minimum === Number.MIN_SAFE_INTEGER) delete node.minimum;
      if (node.format === "date-time") delete node.pattern;
    },
  });
  return schema as Schema;
}

/** The registry as plain data: what the CLI, MCP and the reference are made from. */
export function operationEntries(operations: Iterable<Operation>): OperationEntry[] {
  return [...operations].map(({ name, summary, callers, input, readOnly, defaultsToHeld, cli, tool }) => ({
    name,
    summary,
    callers,
    readOnly,
    defaultsToHeld,
    cli,
    tool,
    input: jsonSchema(input, "input"),
  }));
}
