/** Reads a shell line strictly, in order to allow it. shell-words.ts reads one loosely, in order to stop it. */
import { type Command, type PipelineNode, parse, type Redirection, type Word, type WordPart } from "unbash";

const LITERAL_PARTS = new Set(["Literal", "SingleQuoted", "Glob"]);

function isLiteral(part: WordPart): boolean {
  return part.type === "DoubleQuoted" ? part.parts.every(isLiteral) : LITERAL_PARTS.has(part.type);
}

function literal(word: Word): string | null {
  return (word.parts ?? []).every(isLiteral) ? word.value : null;
}

/** `2>&1` and `>/dev/null` write to no file. */
function isHarmless(redirect: Redirection): boolean {
  if (redirect.type !== "Redirect" || redirect.descriptor?.type === "FileDescriptorVariable") return false;
  const target = redirect.target && literal(redirect.target);
  return target === "/dev/null" || (redirect.operator === ">&" && (target === "1" || target === "2"));
}

function wordsOf({ name, prefix, args, redirects }: Command): string[] | null {
  if (!name || prefix.length > 0 || !redirects.every(isHarmless)) return null;
  const words = [name, ...args].map((word) => (word.type === "Word" ? literal(word) : null));
  return words.every((word) => word !== null) ? words : null;
}

function commandsIn(node: PipelineNode): (string[] | null)[] {
  if (node.type === "Pipeline") return node.commands.flatMap(commandsIn);
  return [node.type === "Command" ? wordsOf(node) : null];
}

/**
 * The words of each command in a line that only joins plain commands with `&&`, `||`, `;` and `|`.
 * Null for any other line: one with a variable, a substitution, a redirection to a file, a loop or a background job.
 */
export function plainCommands(line: string): string[][] | null {
  const script = parse(line);
  const commands = script.commands.flatMap(({ command, background }) => {
    if (background) return [null];
    return command.type === "AndOr" ? command.commands.flatMap(commandsIn) : commandsIn(command);
  });
  return !script.errors?.length && commands.length > 0 && commands.every((words) => words !== null) ? commands : null;
}
