import type { Command as Commander } from "commander";
import type { CommandEntry, OperationEntry } from "../../shared/manifest.ts";
import { EXIT, EXIT_MEANINGS } from "./exit.ts";

const exitLines = Object.entries(EXIT_MEANINGS).map(
  ([name, meaning]) => `  ${EXIT[name as keyof typeof EXIT]}  ${meaning}`,
);

export const ROOT_HELP = `
Examples:
  loopgate goal create --id ship --objective "Ship 2.0"
  loopgate agent register --id builder --goals ship
  LOOPGATE_TOKEN=<its token> loopgate run --host claude-code --check tests="npm test"
  loopgate gate ask --question "Deploy to production?" --wait && ./deploy.sh

Settings: LOOPGATE_URL, LOOPGATE_TOKEN, LOOPGATE_GOAL. Any --field can be read from a file: --field-file <path|->.

Exit codes:
${exitLines.join("\n")}`;

export function exampleLines(entry: CommandEntry, operation: OperationEntry | undefined): string[] {
  if (entry.examples || !operation) return entry.examples ?? [];
  const required = (operation.input.required ?? []).filter((field) => !["goal", "fence"].includes(field));
  const flags = operation.cli?.examples ?? [
    required.map((field) => `--${field.replaceAll("_", "-")} <${field}>`).join(" "),
  ];
  return flags.map((line) => `loopgate ${entry.name.replace(".", " ")} ${line}`.trim());
}

export function examplesOf(entry: CommandEntry, operation: OperationEntry | undefined): string {
  const lines = exampleLines(entry, operation);
  return lines.length > 0 ? ["", "Examples:", ...lines.map((line) => `  ${line}`)].join("\n") : "";
}

export function nounSummary(noun: Commander): string {
  return noun.commands.map((verb) => verb.name()).join(", ");
}
