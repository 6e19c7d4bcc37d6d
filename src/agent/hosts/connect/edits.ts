import { isDeepStrictEqual } from "node:util";
import { parse as parseToml, TomlError, stringify as toToml } from "smol-toml";
import { usageError } from "../../cli/exit.ts";
import { add, remove, valueAt } from "./jsonc.ts";

/** A change to one file. Texts have LF line ends and no BOM; an absent file is "". */
export interface Edit {
  file: string;
  apply(text: string): string;
  revert(text: string): string;
}

/** Sets one property and touches nothing else. */
export function jsonEntry(file: string, path: string[], value: object): Edit {
  return {
    file,
    apply(given) {
      const text = given.trim() ? given : "{}\n";
      return isDeepStrictEqual(valueAt(file, text, path), value)
        ? text
        : add(file, remove(file, text, path), path, value);
    },
    revert: (text) => blankIfBare(remove(file, text, path)),
  };
}

/** Puts one hook in each event's list, in place of an earlier one of ours. `top` is what the file needs besides. */
export function jsonHooks(
  file: string,
  host: string,
  hooks: Record<string, object>,
  top: Record<string, unknown> = {},
): Edit {
  const ours = (item: unknown) => new RegExp(` hook ${host} (start|shell|stop)\\b`).test(JSON.stringify(item));
  return {
    file,
    apply(given) {
      let text = given.trim() ? given : "{}\n";
      for (const [event, hook] of Object.entries(hooks).reverse()) {
        const path = ["hooks", event];
        const present = [valueAt(file, text, path) ?? []].flat().filter(ours);
        if (!isDeepStrictEqual(present, [hook])) text = add(file, remove(file, text, path, ours), path, [hook]);
      }
      const missing = Object.entries(top).filter(([key]) => valueAt(file, text, [key]) === undefined);
      return missing.reduce((so, [key, value]) => add(file, so, [key], value), text);
    },
    revert: (text) =>
      blankIfBare(Object.keys(hooks).reduce((so, event) => remove(file, so, ["hooks", event], ours), text)),
  };
}

function blankIfBare(text: string): string {
  return /^\s*\{\s*\}\s*$/.test(text) ? "" : text;
}

function markedBlock(file: string, [open, close]: [string, string], body: string): Edit {
  const around = (text: string): [string, string] | null => {
    const [start, end] = [text.indexOf(open), text.indexOf(close)];
    if (start < 0 && end < 0) return null;
    if (start < 0 || end < start)
      throw usageError(`${file} must have both "${open}" and, after it, "${close}", or neither.`);
    return [text.slice(0, start), text.slice(end + close.length)];
  };
  return {
    file,
    apply(text) {
      const [before, after] = around(text) ?? [text.trim() ? `${text}${text.endsWith("\n") ? "" : "\n"}\n` : "", "\n"];
      return `${before}${open}\n${body.trim()}\n${close}${after}`;
    },
    revert(text) {
      const [before, after] = around(text) ?? [];
      return before === undefined ? text : before.replace(/\n\n$/, "\n") + after?.replace(/^\n/, "");
    },
  };
}

export function markdownBlock(file: string, body: string): Edit {
  return markedBlock(file, ["<!-- loopgate:begin -->", "<!-- loopgate:end -->"], body);
}

/** TOML libraries drop comments when they write, so ours is appended as text and the whole is only parsed. */
export function tomlBlock(file: string, value: object): Edit {
  const block = markedBlock(file, ["# loopgate:begin", "# loopgate:end"], toToml(value));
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

/** A file that is all ours. */
export function ownFile(file: string, content: string): Edit {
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
