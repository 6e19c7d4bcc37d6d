import { isDeepStrictEqual } from "node:util";
import { findNodeAtLocation, getNodeValue, type Node } from "jsonc-parser";
import { parse as parseToml, TomlError, stringify as toToml } from "smol-toml";
import { isRecord } from "../../../shared/json.ts";
import { usageError } from "../../cli/command.ts";
import { add, parseConfig, remove, valueAt } from "./jsonc.ts";

/** A change to one file. Texts have LF line ends and no BOM; an absent file is "". */
export interface ConfigEdit {
  file: string;
  apply(text: string): string;
  revert(text: string): string;
}

/** Sets our part of one property. What the user has added inside it stays. */
export function jsonEntry(file: string, path: string[], value: object): ConfigEdit {
  return {
    file,
    apply(given) {
      const text = orBare(given);
      const present = valueAt(file, text, path);
      // No host can start a server that has both an address and a command.
      const isRemote = isRecord(present) && "url" in present;
      return setValues(file, isRemote ? remove(file, text, path) : text, path, value);
    },
    revert: (text) => blankIfBare(remove(file, text, path)),
  };
}

/** Puts one item in a list, unless it is there already. */
export function jsonItem(file: string, path: string[], item: string): ConfigEdit {
  const put = (text: string) =>
    [valueAt(file, text, path)].flat().includes(item) ? text : add(file, text, path, [item]);
  return {
    file,
    apply: (given) => put(orBare(given)),
    revert: (text) => blankIfBare(remove(file, text, path, (other) => other === item)),
  };
}

/** Sets each of an object's values where it stands, so that other properties and comments are left alone. */
function setValues(file: string, text: string, path: string[], value: unknown): string {
  const node = findNodeAtLocation(parseConfig(file, text), path);
  if (!node) return add(file, text, path, value);
  if (node.type === "object" && isRecord(value))
    return Object.entries(value).reduce((so, [key, inner]) => setValues(file, so, [...path, key], inner), text);
  return isDeepStrictEqual(valueAt(file, text, path), value)
    ? text
    : replaceNode(text, node, () => JSON.stringify(value));
}

function replaceNode(text: string, { offset, length }: Node, replace: (old: string) => string): string {
  return text.slice(0, offset) + replace(text.slice(offset, offset + length)) + text.slice(offset + length);
}

/**
 * Puts one hook in each event's list, or brings an earlier one of ours up to date. `top` is what the file needs besides.
 * In Claude Code's shape a hook is a group with a list `hooks` of commands, to which the user may have added their own.
 */
export function jsonHooks(
  file: string,
  host: string,
  hooks: Record<string, object>,
  top: Record<string, unknown> = {},
): ConfigEdit {
  const ours = (item: unknown) => new RegExp(` hook ${host} (start|shell|stop)\\b`).test(JSON.stringify(item));
  const oursAt = (text: string, path: string[]) =>
    findNodeAtLocation(parseConfig(file, text), path)?.children?.filter((item) => ours(getNodeValue(item))) ?? [];
  const isShared = (group: unknown) => isRecord(group) && Array.isArray(group.hooks) && !group.hooks.every(ours);

  function put(text: string, path: string[], hook: object): string {
    const [present, twin] = oursAt(text, path);
    if (present?.type !== "object" || twin) return add(file, takeOut(text, path), path, [hook]);
    const { hooks: commands, ...settings } = hook as { hooks?: object[] };
    return replaceNode(text, present, (item) =>
      (commands ?? []).reduce(
        (so: string, command) => put(so, ["hooks"], command),
        setValues(file, item, [], settings),
      ),
    );
  }

  function takeOut(text: string, path: string[]): string {
    const shared = oursAt(text, path).filter((group) => isShared(getNodeValue(group)));
    const rest = shared.reduceRight((so, group) => replaceNode(so, group, (item) => takeOut(item, ["hooks"])), text);
    return remove(file, rest, path, ours);
  }

  return {
    file,
    apply(given) {
      const text = Object.entries(hooks).reduceRight(
        (so, [event, hook]) => put(so, ["hooks", event], hook),
        orBare(given),
      );
      const missing = Object.entries(top).filter(([key]) => valueAt(file, text, [key]) === undefined);
      return missing.reduce((so, [key, value]) => add(file, so, [key], value), text);
    },
    revert: (text) => blankIfBare(Object.keys(hooks).reduce((so, event) => takeOut(so, ["hooks", event]), text)),
  };
}

const orBare = (text: string) => (text.trim() ? text : "{}\n");
const blankIfBare = (text: string) => (/^\s*\{\s*\}\s*$/.test(text) ? "" : text);

/** `body` makes the block's text from what it held before, and `theirs` picks out of that what an undo must keep. */
function markedBlock(
  file: string,
  [open, close]: [string, string],
  body: (earlier: string) => string,
  theirs = (_earlier: string) => "",
): ConfigEdit {
  const split = (text: string): [before: string, inside: string, after: string] | null => {
    const [start, end] = [text.indexOf(open), text.indexOf(close)];
    if (start < 0 && end < 0) return null;
    if (start < 0 || end < start)
      throw usageError(`${file} must have both "${open}" and, after it, "${close}", or neither.`);
    return [text.slice(0, start), text.slice(start + open.length, end), text.slice(end + close.length)];
  };
  return {
    file,
    apply(text) {
      const spaced = text.trim() ? `${text}${text.endsWith("\n") ? "" : "\n"}\n` : "";
      const [before, inside, after] = split(text) ?? [spaced, "", "\n"];
      return `${before}${open}\n${body(inside).trim()}\n${close}${after}`;
    },
    revert(text) {
      const parts = split(text);
      if (!parts) return text;
      const [before, inside, after] = parts;
      const kept = theirs(inside).trim();
      return kept ? before + kept + after : before.replace(/\n\n$/, "\n") + after.replace(/^\n/, "");
    },
  };
}

export function markdownBlock(file: string, body: string): ConfigEdit {
  return markedBlock(file, ["<!-- loopgate:begin -->", "<!-- loopgate:end -->"], () => body);
}

const TOML_STRING_OR_COMMENT = /"""[^]*?"""|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|(#.*)/g;

/**
 * Sets `mcp_servers.loopgate`. TOML libraries drop comments when they write, so it is appended as text and the whole is
 * only parsed. What the user has added between the marks stays, be it a setting of that server or another table.
 */
export function tomlServer(file: string, server: object): ConfigEdit {
  function body(earlier: string): string {
    const { lead, ours, others } = tablesIn(earlier);
    const present = parseToml(ours);
    const wanted = toToml(merged(present, { mcp_servers: { loopgate: server } }));
    if (wanted === toToml(present)) return earlier;
    const comments = [...ours.matchAll(TOML_STRING_OR_COMMENT)].flatMap(([, comment]) => comment ?? []);
    return [lead.trim(), wanted.replace("\n", () => ["", ...comments, ""].join("\n")), others].join("\n");
  }
  const block = markedBlock(file, ["# loopgate:begin", "# loopgate:end"], body, (earlier) => {
    const { lead, others } = tablesIn(earlier);
    return lead + others;
  });
  const checked = (text: string, advice: string) => {
    try {
      parseToml(text);
      return text;
    } catch (error) {
      throw error instanceof TomlError ? usageError(`${file}:${error.line}: ${advice}`) : error;
    }
  };
  return {
    ...block,
    apply: (text) =>
      checked(
        block.apply(checked(text, "not valid TOML. Fix it, then run this again.")),
        "clashes with an existing mcp_servers.loopgate entry or an inline mcp_servers table. Remove that, then run this again.",
      ),
  };
}

/** Sorts TOML text into what comes before any table, our server's tables, and the others. */
function tablesIn(text: string): { lead: string; ours: string; others: string } {
  const [lead = "", ...tables] = `\n${text}`.split(/^(?=[ \t]*\[.+\][ \t]*(?:#.*)?$)/m);
  const isOurs = (table: string) => /^\s*\[+\s*mcp_servers\s*\.\s*["']?loopgate["']?\s*[.\]]/.test(table);
  return { lead, ours: tables.filter(isOurs).join(""), others: tables.filter((table) => !isOurs(table)).join("") };
}

/** Ours win, except that `env_vars` is a set of names to which the user may add. */
function merged(theirs: Record<string, unknown>, ours: object): Record<string, unknown> {
  const all = { ...theirs };
  for (const [key, value] of Object.entries(ours)) {
    const present = all[key];
    if (isRecord(value) && isRecord(present)) all[key] = merged(present, value);
    else all[key] = key === "env_vars" && Array.isArray(present) ? [...new Set([...present, ...value])] : value;
  }
  return all;
}

/** A file that is all ours. */
export function ownFile(file: string, content: string): ConfigEdit {
  const [firstLine = ""] = content.split("\n");
  return {
    file,
    apply(text) {
      if (text.trim() && !text.startsWith(firstLine))
        throw usageError(`${file} exists and was not written by Loopgate. Move it, then run this again.`);
      return content;
    },
    revert: (text) => (text.startsWith(firstLine) ? "" : text),
  };
}
