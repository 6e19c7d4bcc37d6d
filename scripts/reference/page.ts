import type { Operation } from "../../src/core/operations/operation.ts";
import { jsonSchema } from "../../src/server/catalog.ts";
import { operationsByName } from "../../src/server/registry.ts";
import { type CommandEntry, type Manifest, requires, type Schema, valueSchema } from "../../src/shared/manifest.ts";
import { toolName, toolOperations } from "../../src/shared/mcp/tools.ts";

const INTRODUCTION = `# Operations

Generated from the registry of operations by \`npm run docs\`. A running service has the same as JSON Schema at \`/openapi.json\`.

| Way in | \`gate.ask\` is |
| --- | --- |
| HTTP | \`POST /v1/gate.ask\`, with a JSON body and \`Authorization: Bearer <token>\` |
| [CLI](cli.md) | \`loopgate gate ask\`, with each field as a flag |
| [MCP](../guides/agents.md#mcp) | the tool \`gate_ask\` |
| [Client](../guides/agents.md#the-typed-client) | \`client.call("gate.ask", { ... })\` |

A field marked \`?\` is optional. A failure is \`{"error": {"code", "message"}}\`. A role is the least that the caller needs in the goal.`;

const code = (text: string) => `\`${text}\``;
const prose = (text = "") => text.replace(/[<*]/g, "\\$&");
const anchor = (name: string) => `#${name.toLowerCase().replace(".", "")}`;

function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return rows.length > 0 ? [head, head.map(() => "---"), ...rows].map(line).join("\n") : "";
}

function typeOf(declared: Schema): string {
  const { $ref, type, items, format, enum: choices } = valueSchema(declared);
  if (typeof $ref === "string") return `[${$ref.split("/").at(-1)}](#${$ref.split("/").at(-1)?.toLowerCase()})`;
  if (choices) return choices.map((choice) => code(String(choice))).join(", ");
  if (type === "array") return `list of ${typeOf(items ?? {})}`;
  return format === "date-time" ? "time" : String(type ?? "any");
}

function limitsOf(declared: Schema): string {
  const { minimum, maximum, maxLength, maxItems } = valueSchema(declared) as Record<string, number | undefined>;
  const range = maximum === undefined ? undefined : `${minimum ?? "up"} to ${maximum}`;
  return range ?? (maxLength ? `${maxLength} characters` : maxItems ? `${maxItems} items` : "");
}

/** A row for each field, and for the fields of an unnamed object inside it. */
function fieldRows(schema: Schema, prefix = ""): string[][] {
  return Object.entries(schema.properties ?? {}).flatMap(([name, declared]) => {
    const value = valueSchema(declared);
    const inner = value.items
      ? fieldRows(valueSchema(value.items), `${prefix}${name}[].`)
      : fieldRows(value, `${prefix}${name}.`);
    return [
      [
        code(`${prefix}${name}${requires(schema, name) ? "" : "?"}`),
        typeOf(declared),
        limitsOf(declared),
        prose(value.description),
      ],
      ...inner,
    ];
  });
}

function operationSection(
  { name, summary, callers, role, input }: Operation,
  output: Schema,
  isTool: boolean,
): string[] {
  const reply = Object.entries(output.properties ?? {}).map(([field, schema]) => `${code(field)} (${typeOf(schema)})`);
  return [
    `### ${name}`,
    prose(summary),
    `Callers: ${callers.join(", ")}.${role ? ` Role: ${role}.` : ""}${isTool ? ` MCP: ${code(toolName(name))}.` : ""}`,
    table(["Field", "Type", "Limit", "Meaning"], fieldRows(jsonSchema(input, "input"))),
    `Reply: ${reply.join("; ") || "nothing"}.`,
  ];
}

function commandSection({
  name,
  summary,
  operation,
  arguments: positional = {},
  options = {},
  examples = [],
}: CommandEntry): string[] {
  return [
    `### loopgate ${name.replaceAll(".", " ")}`,
    prose(summary) + (operation ? ` It also takes the fields of [${operation}](${anchor(operation)}).` : ""),
    table(
      ["Argument", "Meaning"],
      Object.entries({ ...positional, ...options }).map(([flag, help]) => [code(flag), prose(help)]),
    ),
    examples.length > 0 ? ["```sh", ...examples, "```"].join("\n") : "",
  ];
}

export function referencePage(manifest: Manifest): string {
  const tools = new Set(toolOperations(manifest.operations).map(({ name }) => name));
  const operations = [...operationsByName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  const shapes: Record<string, Schema> = {};
  const sections = operations.flatMap((operation) => {
    const output = jsonSchema(operation.output, "output");
    Object.assign(shapes, output.$defs);
    return operationSection(operation, output, tools.has(operation.name));
  });
  const shapeSections = Object.keys(shapes)
    .sort()
    .flatMap((name) => [
      `### ${name}`,
      table(
        ["Field", "Type", "Meaning"],
        fieldRows(shapes[name] ?? {}).map((row) => row.toSpliced(2, 1)),
      ),
    ]);
  const parts = [
    INTRODUCTION,
    "## All operations",
    operations.map(({ name }) => `[${name}](${anchor(name)})`).join(" · "),
    ...sections,
    "## Shapes",
    "What has no value is `null`. Replies may gain fields.",
    ...shapeSections,
    "## Other commands",
    ...manifest.commands.flatMap(commandSection),
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
