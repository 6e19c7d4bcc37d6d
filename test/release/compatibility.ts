/** Compares two OpenAPI documents the way that a caller would notice: additions pass, and the rest is listed. */

interface Schema {
  $ref?: string;
  type?: string | string[];
  enum?: unknown[];
  const?: unknown;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  [limit: string]: unknown;
}
type Body = { content?: Record<string, { schema?: Schema }> };
type Route = { requestBody?: Body; responses?: Record<string, Body> };
export type Document = { paths: Record<string, Record<string, Route>> };

const CEILINGS = ["maxLength", "maxItems", "maxProperties", "maximum", "exclusiveMaximum"];
const FLOORS = ["minLength", "minItems", "minimum", "exclusiveMinimum"];

/** A reply's other sets, such as reasons and event types, may grow. */
const CLOSED_SETS = /\.(decision|status)$/;

/** All that a schema allows at one place, whichever of its alternatives says so. */
function shapeOf(document: Document, schemas: Schema[]) {
  const resolve = (ref: string) =>
    ref
      .split("/")
      .slice(1)
      .reduce<unknown>((node, key) => (node as Schema)[key], document) as Schema;
  const expand = (schema: Schema): Schema[] =>
    schema.$ref ? expand(resolve(schema.$ref)) : ((schema.anyOf ?? schema.oneOf)?.flatMap(expand) ?? [schema]);
  const choices = schemas.flatMap(expand);
  const values = choices.filter(({ type }) => type !== "null");
  const objects = choices.filter(({ properties }) => properties);
  const children = new Map<string, Schema[]>();
  for (const { properties = {}, items, additionalProperties: rest } of choices) {
    const named = Object.entries(properties).map(([name, child]) => [`.${name}`, child] as const);
    for (const [step, child] of [...named, ["[]", items], [".*", rest]] as const) {
      if (typeof child === "object") children.set(step, [...(children.get(step) ?? []), child]);
    }
  }
  const literals = values.map((choice) => choice.enum ?? ("const" in choice ? [choice.const] : undefined));
  return {
    types: choices.flatMap(({ type }) => type ?? "any"),
    values: literals.includes(undefined) ? undefined : literals.flat(),
    required: (objects[0]?.required ?? []).filter((name) => objects.every(({ required }) => required?.includes(name))),
    ceiling: (limit: string) => Math.max(...values.map((choice) => Number(choice[limit] ?? Infinity))),
    floor: (limit: string) => Math.min(...values.map((choice) => Number(choice[limit] ?? -Infinity))),
    children,
  };
}
type Shape = ReturnType<typeof shapeOf>;

const lacking = <T>(these: T[], among: T[]) => these.filter((item) => !among.includes(item));

function typesOutside(shape: Shape, wider: Shape): string[] {
  if (wider.types.includes("any")) return [];
  return lacking(shape.types, wider.types.includes("number") ? [...wider.types, "integer"] : wider.types);
}

function requestBreaks(was: Shape, is: Shape): string[] {
  return [
    ...typesOutside(was, is).map((type) => `no longer takes ${type}`),
    ...(is.values ? lacking(was.values ?? ["every value"], is.values) : []).map(
      (value) => `no longer takes ${String(value)}`,
    ),
    ...lacking(is.required, was.required).map((name) => `now requires ${name}`),
    ...CEILINGS.filter((limit) => is.ceiling(limit) < was.ceiling(limit)).map((limit) => `has a lower ${limit}`),
    ...FLOORS.filter((limit) => is.floor(limit) > was.floor(limit)).map((limit) => `has a higher ${limit}`),
  ];
}

function replyBreaks(was: Shape, is: Shape, path: string): string[] {
  const added = was.values && CLOSED_SETS.test(path) ? lacking(is.values ?? ["any value"], was.values) : [];
  const removed = was.values && is.values ? lacking(was.values, is.values) : [];
  return [
    ...typesOutside(is, was).map((type) => `may now be ${type}`),
    ...added.map((value) => `may now be ${String(value)}`),
    ...removed.map((value) => `is never ${String(value)} now`),
    ...lacking(was.required, is.required).map((name) => `may now lack ${name}`),
  ];
}

/** Deep enough for every shape but a recursive one, which only repeats itself below this. */
const DEEPEST = 10;

export function breakingChanges(released: Document, current: Document): string[] {
  function compare(
    rule: typeof replyBreaks,
    was: Schema[],
    is: Schema[] | undefined,
    path: string,
    depth = 0,
  ): string[] {
    if (was.length === 0 || depth > DEEPEST) return [];
    if (!is?.length) return [`${path} is gone`];
    const [before, after] = [shapeOf(released, was), shapeOf(current, is)];
    return [
      ...rule(before, after, path).map((problem) => `${path} ${problem}`),
      ...[...before.children].flatMap(([step, child]) =>
        compare(rule, child, after.children.get(step), path + step, depth + 1),
      ),
    ];
  }
  const schemas = (body: Body | undefined) => Object.values(body?.content ?? {}).flatMap(({ schema }) => schema ?? []);

  return Object.entries(released.paths).flatMap(([path, routes]) =>
    Object.entries(routes).flatMap(([method, was]) => {
      const is = current.paths[path]?.[method];
      if (!is) return [`${path} is gone`];
      return [
        ...compare(requestBreaks, schemas(was.requestBody), schemas(is.requestBody), `${path} request`),
        ...compare(replyBreaks, schemas(was.responses?.[200]), schemas(is.responses?.[200]), `${path} reply`),
      ];
    }),
  );
}
