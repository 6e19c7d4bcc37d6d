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

/** Flags worth showing by example. Other operations get one made from their required fields. */
export const EXAMPLES: Record<string, string[]> = {
  "agent.register": ["--id builder --goals ship --capabilities shell,git"],
  "channel.bind": ["--goal ship --platform slack --channel C0TEAM"],
  "gate.answer": ['--gate <id> --option approve --comment "Go ahead"'],
  "gate.get": ["--gate <id> --wait-seconds 60"],
  "goal.close": ["--goal ship"],
  "goal.create": ['--id ship --objective "Ship 2.0" --authority "git push,npm publish" --quota slots=50,usd=20'],
  "goal.update": ["--goal ship --quota.usd 40 --quota.window 12h"],
  "grant.use": ['--gate <id> --action "npm publish" --subject package@2.0.0'],
  "lease.renew": ["--ttl 45m"],
  "person.add": ["--id owner --slack-user-id U0OWNER"],
  "quota.spend-slot": ["--usd 0.42 --tokens 18000"],
  "state.refresh": ["--revisions app#main=3f2a9c1"],
  "todo.add": ['--title "Write the encoder" --priority P1 --check tests --description-file notes.md'],
  "todo.claim": ["--ttl 45m"],
  "todo.update": ['--status done --evidence "14 of 14 tests pass"'],
  "turn.begin": ["--wait-seconds 60 --ttl 45m", "--resume"],
  "turn.finish": [
    '--outcome done --evidence \'{"kind": "tests", "summary": "14 of 14 pass"}\'',
    '--outcome continue --handoff "Encoder written" --handoff.next "Stream large files"',
  ],
};

export function exampleLines(entry: CommandEntry, operation: OperationEntry | undefined): string[] {
  if (entry.examples || !operation) return entry.examples ?? [];
  const required = (operation.input.required ?? []).filter((field) => !["goal", "fence"].includes(field));
  const flags = EXAMPLES[operation.name] ?? [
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
