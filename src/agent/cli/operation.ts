import { briefMarkdown } from "../../client/brief.ts";
import type { Output } from "../../client/types.ts";
import type { Cli } from "./command.ts";
import { EXIT } from "./exit.ts";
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
const TEXTS: Record<string, (reply: never) => string> = {
  "quota.should-run": decisionLine,
  "turn.begin": turnText,
  "turn.get": turnText,
  "board.get": boardText,
  "packet.get": ({ packet }: Output<"packet.get">) => packet.markdown,
  "state.refresh": ({ packet }: Output<"state.refresh">) => packet.markdown,
};

/** The command that every operation has, unless a file in `commands/` replaces it. */
export async function runOperation(cli: Cli, name: string): Promise<number> {
  const reply = await cli.call(name, await cli.input());
  cli.show(reply, cli.json ? undefined : TEXTS[name]?.(reply as never));
  return reply.should_run === false && name !== "turn.get" ? EXIT.no : EXIT.ok;
}
