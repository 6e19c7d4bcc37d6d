import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { usageError } from "../../cli/command.ts";
import { lineAt } from "../../cli/text-file.ts";

// The library's own `modify` reformats neighbours and drops comments on removal, so it is used only to find offsets.

export function parseConfig(file: string, text: string): Node {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error) {
    throw usageError(
      `${file}:${lineAt(text, error.offset)}: not valid JSON (${printParseErrorCode(error.error)}). Fix it, then run this again.`,
    );
  }
  if (root?.type !== "object") throw usageError(`${file} must hold a JSON object. Fix it, then run this again.`);
  return root;
}

export function valueAt(file: string, text: string, path: string[]): unknown {
  const node = findNodeAtLocation(parseConfig(file, text), path);
  return node && JSON.parse(JSON.stringify(getNodeValue(node)));
}

/** Adds a property at `path` or, given an array where one exists, its items. Parents are made as needed. */
export function add(file: string, text: string, path: string[], value: unknown): string {
  let parent = parseConfig(file, text);
  for (const [depth, key] of path.entries()) {
    if (parent.type !== "object") throw wrongShape(file, path.slice(0, depth), "an object");
    const child = findNodeAtLocation(parent, [key]);
    if (!child) {
      const nested = path.slice(depth + 1).reduceRight((inner, name) => ({ [name]: inner }), value);
      return insertFirst(text, parent, `${JSON.stringify(key)}: `, nested);
    }
    parent = child;
  }
  if (parent.type !== "array" || !Array.isArray(value)) throw wrongShape(file, path, "a list");
  return value.reduce<string>(
    (so, item) => insertFirst(so, findNodeAtLocation(parseConfig(file, so), path) ?? parent, "", item),
    text,
  );
}

/** The first place is the only one where no neighbour needs a new comma. */
function insertFirst(text: string, parent: Node, label: string, value: unknown): string {
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const outer = /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", parent.offset) + 1))?.[0] ?? "";
  const member = `\n${label}${JSON.stringify(value, null, unit)}`.replaceAll("\n", `\n${outer}${unit}`);
  const at = parent.offset + 1 + (/^[ \t]*\/\/.*/.exec(text.slice(parent.offset + 1))?.[0].length ?? 0);
  const closing = text.slice(at, parent.offset + parent.length).includes("\n") ? "" : `\n${outer}`;
  return text.slice(0, at) + member + (parent.children?.length ? "," : closing) + text.slice(at);
}

/** Removes the property at `path` or, with `matches`, such items of the array there; then parents left bare. */
export function remove(file: string, text: string, path: string[], matches?: (item: unknown) => boolean): string {
  const node = findNodeAtLocation(parseConfig(file, text), path);
  const target = matches ? node?.children?.find((item) => matches(getNodeValue(item))) : node?.parent;
  if (!target) return text;
  const rest = cut(text, target);
  return prune(file, matches ? remove(file, rest, path, matches) : rest, matches ? path : path.slice(0, -1));
}

function prune(file: string, text: string, path: string[]): string {
  const node = path.length > 0 ? findNodeAtLocation(parseConfig(file, text), path) : undefined;
  const bare = node && /^[{[]\s*[}\]]$/.test(text.slice(node.offset, node.offset + node.length));
  return bare ? remove(file, text, path) : text;
}

const TRIVIA = /^(?:\s|\/\/.*|\/\*[\s\S]*?\*\/)*/;

function cut(text: string, node: Node): string {
  const end = node.offset + node.length;
  const before = text
    .slice(0, node.offset)
    .replace(/\n?[ \t]*$/, (space) => (/^,?[ \t]*\n/.test(text.slice(end)) ? "" : space));
  const withoutComma = (part: string, from: number) => {
    const at = from + (TRIVIA.exec(part.slice(from))?.[0].length ?? 0);
    return part[at] === "," ? part.slice(0, at) + part.slice(at + 1) : null;
  };
  const after = withoutComma(text.slice(end), 0);
  if (after !== null) return before + after;
  const previous = node.parent?.children?.at(-2);
  return ((previous && withoutComma(before, previous.offset + previous.length)) ?? before) + text.slice(end);
}

function wrongShape(file: string, path: string[], wanted: string): Error {
  return usageError(`${file}: "${path.join(".")}" must be ${wanted}. Fix it, then run this again.`);
}
