/** Text to plain data, within limits, and the way back from a place in the data to its line. */
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  Parser,
  parseDocument,
  visit,
} from "yaml";
import type { Mistake, Path, Problem } from "./problem.ts";

const MAX_LANE_BYTES = 64 * 1024;
const MAX_EXPANDED_BYTES = 256 * 1024;
const MAX_ALIASES = 100;
const MAX_DEPTH = 12;
const MAX_TOKENS = 20_000;

export interface Source {
  data: unknown;
  locate(mistake: Mistake): Problem;
}

const ADVICE: Readonly<Record<string, string>> = {
  TAB_AS_INDENT: "Indent with spaces.",
  DUPLICATE_KEY: "Rename or remove one of the two.",
  MULTIPLE_DOCS: 'A file holds one lane: remove the second "---".',
  BAD_INDENT: "Line it up with its neighbours.",
  MISSING_CHAR: "Close the quote or the bracket.",
};

export function readYaml(typed: string): Source | Problem {
  if (Buffer.byteLength(typed) > MAX_LANE_BYTES) {
    return { line: 1, message: `The file is larger than ${MAX_LANE_BYTES / 1024} KiB. Link to long material instead.` };
  }
  const text = tidy(typed);
  const excess = excessIn(text);
  if (excess) return excess;
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, logLevel: "error" });
  const lineAt = (offset = 0) => Math.max(1, lineCounter.linePos(offset).line);

  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const advice = ADVICE[error.code] ?? "Check the indentation, and put text with a colon or {{...}} in quotes.";
    return { line: lineAt(error.pos[0]), message: `${error.message.split(/[;\n]/)[0]?.slice(0, 200)}. ${advice}` };
  }
  const oddity = firstOddity(document, text);
  if (oddity) return { line: lineAt(oddity.offset), message: oddity.message };

  const data = expand(document);
  if (data === undefined) {
    const limit = `${MAX_ALIASES} copies or ${MAX_EXPANDED_BYTES / 1024} KiB`;
    const message = `The aliases hold themselves, or expand to more than ${limit}. Write the text out.`;
    return { line: lineAt(text.search(/(?<=[\s[,])\*\w/)), message };
  }
  return {
    data,
    locate: ({ path, message }) => ({
      line: lineAt(offsetOf(document, path)),
      message: `${path.map((step) => String(step).slice(0, 64)).join(".") || "The file"}: ${message}`,
    }),
  };
}

/** Undoes what editors, web pages and chats do to a file. Every line keeps its number. */
function tidy(typed: string): string {
  const text = typed
    .replace(/^\uFEFF/, "")
    .replace(/\r\n?/g, "\n")
    .replace(/^[ \u00a0]*(?:[\w-]+:\u00a0)?/gm, (start) => start.replaceAll("\u00a0", " "));
  return text.trimStart().startsWith("```") ? text.replace(/^```.*$/gm, "") : text;
}

/** Found token by token, because building the document recurses, and compares each name with all its neighbours. */
function excessIn(text: string): Problem | undefined {
  const parser = new Parser();
  let tokens = 0;
  for (const token of new Lexer().lex(text)) {
    Array.from(parser.next(token));
    // The document and the value being read are on the stack too.
    const deep = parser.stack.length > MAX_DEPTH + 2;
    if (!deep && ++tokens <= MAX_TOKENS) continue;
    const message = deep
      ? `This is nested more than ${MAX_DEPTH} deep. Flatten it.`
      : `The file has more than ${MAX_TOKENS} YAML tokens. Split the lane in two.`;
    return { line: text.slice(0, parser.offset).split("\n").length, message };
  }
  return undefined;
}

/** Valid YAML that cannot be what its author meant, or that the database could not store. */
function firstOddity(document: Document, text: string): { offset: number; message: string } | undefined {
  let found: { offset: number; message: string } | undefined;
  let aliases = 0;
  visit(document, {
    Node(key, node) {
      const offset = node.range?.[0] ?? 0;
      const value = isScalar(node) && typeof node.value === "string" ? node.value : "";
      const checks = [
        [isMap(node) && text.startsWith("{{", offset), 'A value that starts with {{ needs quotes: "{{name}}".'],
        [key === "key" && (!isScalar(node) || value === "__proto__"), "This cannot be a name. Use a plain word."],
        [/[\0\p{Surrogate}]/u.test(value), "This holds a NUL or half of a character. Remove it."],
        [isAlias(node) && ++aliases > MAX_ALIASES, `A lane may have ${MAX_ALIASES} aliases. Write the text out.`],
        [isAlias(node) && !node.resolve(document), "This alias has no anchor above it. Add one, or quote the text."],
      ] as const;
      const message = checks.find(([applies]) => applies)?.[1];
      if (message) found = { offset, message };
      return message ? visit.BREAK : undefined;
    },
  });
  return found;
}

function expand(document: Document): unknown {
  // The version 1.10 is not 1.1. A field that wants a number reads the text again.
  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value === "number" && String(node.value) !== node.source) node.value = node.source;
    },
  });
  try {
    const json = JSON.stringify(document.toJS({ maxAliasCount: MAX_ALIASES }));
    return Buffer.byteLength(json) > MAX_EXPANDED_BYTES ? undefined : JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** Where the deepest part of `path` that exists begins. */
function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) && node.items.find(({ key }) => isScalar(key) && String(key.value) === String(step));
    const start = pair ? pair.key : isSeq(node) && typeof step === "number" && node.items[step];
    if (!isNode(start)) break;
    offset = start.range?.[0] ?? offset;
    node = pair ? pair.value : start;
  }
  return offset;
}
