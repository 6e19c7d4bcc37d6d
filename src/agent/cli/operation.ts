import { briefMarkdown } from "../../client/brief.ts";
import type { Output } from "../../client/types.ts";
import type { OperationEntry } from "../../shared/manifest.ts";
import { type Cli, EXIT } from "./command.ts";
import { table } from "./render.ts";

function decisionLine({ decision, reason, todo, gate, next_check_seconds }: Output<"quota.should-run">): string {
  const about = [todo && `todo ${todo.id}: ${todo.title}`, gate && `gate ${gate.id}`];
  const again = next_check_seconds ? `ask again in ${next_check_seconds} s` : null;
  return [`${decision} (${reason})`, ...about, again].filter(Boolean).join("; ");
}

function turnText(reply: Output<"turn.begin">): string {
  if (!reply.turn || !reply.brief) return decisionLine(reply);
  return `${briefMarkdown(reply.brief)}\n\nTurn ${reply.turn.id}. End it with \`loopgate turn finish\`.`;
}

function boardText({ columns }: Output<"board.get">): string {
  const totals = columns.map(({ status, total }) => `${status} ${total}`).join(" · ");
  const todos = columns.flatMap((column) => column.todos);
  return [totals, ...(todos.length > 0 ? ["", ...table(todos)] : [])].join("\n");
}

/** Replies that read better as something other than their fields. */
const FORMATS = {
  decision: decisionLine,
  turn: turnText,
  board: boardText,
  packet: ({ packet }: Output<"packet.get">) => packet.markdown,
};

/** The command that every operation has, unless a file in `commands/` replaces it. */
export async function runOperation(cli: Cli, { name, cli: traits }: OperationEntry): Promise<number> {
  const reply = await cli.call(name, await cli.input());
  cli.show(reply, traits?.prints && !cli.json ? FORMATS[traits.prints](reply as never) : undefined);
  return reply.should_run === false && name !== "turn.get" ? EXIT.no : EXIT.ok;
}
