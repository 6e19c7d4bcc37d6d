export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** A comment, a separator or a word. */
const TOKEN = /#.*|[;&|()`\n]|(?:'[^']*'|"(?:[^"\\]|\\[\s\S])*"|\\[\s\S]|[^\s;&|()<>`'"\\])+/g;
const SEPARATOR = /^[;&|()`\n]$/;
const QUOTED = /'([^']*)'|"((?:[^"\\]|\\[\s\S])*)"|\\([\s\S])/g;
const SUBSTITUTION = /(?<!\\)(?:\$\(([^)]*)|`([^`]*)`)/g;
const RUNS_TEXT = /^(\w*sh|eval|su|watch)$/;
const MAX_DEPTH = 4;

/**
 * The simple commands in a shell line, each as its unquoted words, with those inside `sh -c "..."` and `"$(...)"`.
 * It reads what a well-meaning agent types. It does not expand variables, aliases or scripts.
 */
export function simpleCommands(line: string, depth = 0): string[][] {
  const commands: string[][] = [];
  let words: string[] = [];
  let runsText = false;
  for (const token of [...(line.replaceAll("\\\n", "").match(TOKEN) ?? []), ";"]) {
    if (SEPARATOR.test(token)) {
      if (words.length > 0) commands.push(words);
      words = [];
      runsText = false;
    } else if (!token.startsWith("#")) {
      const word = unquote(token);
      const inner = runsText && /\s/.test(word) ? [word] : substitutionsIn(token);
      if (depth < MAX_DEPTH) commands.push(...inner.flatMap((text) => simpleCommands(text, depth + 1)));
      runsText ||= RUNS_TEXT.test(programName(word));
      words.push(word);
    }
  }
  return commands;
}

function unquote(token: string): string {
  return token.replace(QUOTED, (_, single?: string, double?: string, escaped = "") => {
    return single ?? double?.replace(/\\(["\\])/g, "$1") ?? escaped;
  });
}

function substitutionsIn(token: string): string[] {
  return token.startsWith("'") ? [] : [...token.matchAll(SUBSTITUTION)].map((match) => match[1] ?? match[2] ?? "");
}

function programName(word: string): string {
  return word
    .slice(word.lastIndexOf("/") + 1)
    .toLowerCase()
    .replace(/\.(exe|cmd)$/, "");
}

const ONLY_MENTIONS = new Set(["echo", "printf", "grep", "rg", "man", "which", "loopgate"]);
const WRAPPER = /^(-|\w+=|(sudo|env|npx|time|exec|run|sh|bash)$)/;

/** Whether a command is `action`, past any wrapper (`sudo`, `env`) and any flags between its words (`git -C app push`). */
export function performs(words: string[], action: string): boolean {
  const [program = "", ...verbs] = action.trim().toLowerCase().split(/\s+/);
  const start = words.findIndex((word) => programName(word) === programName(program));
  if (start < 0 || (start > 0 && ONLY_MENTIONS.has(programName(words[0] ?? "")))) return false;
  if (verbs.length === 0) {
    // A one-word action is also an ordinary word (`write`, `publish`), so it counts only as the program or its verb.
    const before = words.slice(0, start).filter((word) => !WRAPPER.test(word));
    return before.length <= (words[start]?.includes("/") ? 0 : 1);
  }
  let matched = 0;
  for (let at = start + 1; at < words.length && matched < verbs.length; at++) {
    const word = words[at]?.toLowerCase() ?? "";
    const mayBeSkipped = [word, words[at - 1], verbs[matched]].some((one) => one?.startsWith("-"));
    if (word === verbs[matched]) matched++;
    else if (!mayBeSkipped) return false;
  }
  return matched === verbs.length;
}
