/** Colours the lines of a diff. The highlighter gives a tree, so no text is ever parsed as markup. */
import dockerfile from "highlight.js/lib/languages/dockerfile";
import { common, createLowlight } from "lowlight";
import type { Row } from "./parse.ts";

export interface Token {
  text: string;
  look?: string;
}

const lowlight = createLowlight({ ...common, dockerfile });
lowlight.registerAlias({ xml: ["vue", "svelte", "htm"], ruby: ["gemfile", "rakefile"] });

/** A longer line is data or minified code, on which a grammar's patterns can take very long. */
const LONGEST_LINE = 500;

type Tree = ReturnType<typeof lowlight.highlight>["children"];

function* tokensOf(nodes: Tree, look?: string): Generator<Token> {
  for (const node of nodes) {
    if (node.type === "text") yield { text: node.value, look };
    if (node.type === "element") yield* tokensOf(node.children, [node.properties.className].flat().join(" "));
  }
}

function tokensByLine(language: string, lines: string[]): Token[][] {
  const result: Token[][] = [[]];
  for (const { text, look } of tokensOf(lowlight.highlight(language, lines.join("\n")).children)) {
    for (const [index, part] of text.split("\n").entries()) {
      if (index > 0) result.push([]);
      if (part) result.at(-1)?.push({ text: part, look });
    }
  }
  return result;
}

/** Each side of each hunk is read as one text, so that a comment or a string may span lines. */
export function highlight(path: string, rows: readonly Row[]): Map<Row, Token[]> {
  const coloured = new Map<Row, Token[]>();
  const language = path.toLowerCase().split(/[./]/).at(-1) ?? "";
  if (!lowlight.registered(language)) return coloured;
  const hunks: Row[][] = [[]];
  for (const row of rows) {
    if (row.kind === "hunk") hunks.push([]);
    else if (row.text.length <= LONGEST_LINE) hunks.at(-1)?.push(row);
  }
  for (const hunk of hunks) {
    for (const changed of ["removed", "added"]) {
      const side = hunk.filter(({ kind }) => kind === "same" || kind === changed);
      const lines = tokensByLine(
        language,
        side.map(({ text }) => text),
      );
      for (const [index, row] of side.entries()) {
        const tokens = lines[index] ?? [];
        // What a person accepts must not depend on a grammar being free of faults.
        if (tokens.map(({ text }) => text).join("") === row.text) coloured.set(row, tokens);
      }
    }
  }
  return coloured;
}
