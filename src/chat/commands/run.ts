import { line } from "../../shared/text.ts";
import { chatCommandsOf } from "../chat.ts";
import type { Command, Reply } from "../platform.ts";
import { goalsBoundTo } from "../sql/bindings.ts";
import { readGoal } from "../sql/goals.ts";
import { Objection, type Visit, wordsOf } from "../visit.ts";
import type { Asked, ChatCommand } from "./command.ts";
import { firstWord, languageOf, nearest } from "./parse.ts";
import { whichGoal } from "./which-goal.ts";

const namesOf = ({ name, aliases = [] }: ChatCommand) => [name, ...aliases];

function requireInput({ name, takes }: ChatCommand, { visit, rest }: Asked): void {
  if (!rest && takes?.startsWith("<")) throw new Objection(wordsOf(visit).command.usage(`${name} ${takes}`));
}

export async function runCommand(visit: Visit, from: Command): Promise<Reply> {
  const { sql } = visit.service.database;
  const commands = chatCommandsOf(visit.service);
  const [bound] = await goalsBoundTo(sql, from);
  visit.language = (bound && (await readGoal(sql, bound))?.language) || languageOf(from.text);

  // In Lark, people type the slash command that they know from Slack.
  const [word, rest] = firstWord(from.text.replace(/^\s*\/(loopgate\b)?/i, ""));
  const command = commands.find((one) => namesOf(one).includes(word || "help"));
  if (!command) {
    const words = wordsOf(visit).command;
    const guess = nearest(
      word,
      commands.map(({ name }) => name),
    );
    return {
      text: guess ? words.suggest(line(word, 40), guess) : words.unknown(line(word, 40)),
      failed: true,
      shared: true,
    };
  }

  const asked = { visit, from, rest };
  requireInput(command, asked);
  if (!command.goal) return command.run(asked);
  const ofGoal = await whichGoal(asked, command.name, command.goal);
  requireInput(command, ofGoal);
  return { shared: ofGoal.here, ...(await command.run(ofGoal)) };
}
