import { essential, plain, present, small } from "../cards/card.ts";
import { chatCommandsOf } from "../chat.ts";
import { wordsOf } from "../visit.ts";
import type { ChatCommand } from "./command.ts";
import { PEOPLE_COMMANDS } from "./people.ts";
import { setCommand } from "./settings.ts";
import { START_COMMANDS } from "./start.ts";
import { STEER_COMMANDS } from "./steer.ts";
import { WATCH_COMMANDS } from "./watch.ts";

const help: ChatCommand = {
  name: "help",
  aliases: ["?", "帮助"],
  summary: { en: "show this list", zh: "显示本列表" },
  async run({ visit }) {
    const { language, service } = visit;
    const words = wordsOf(visit).command;
    const lines = chatCommandsOf(service).map(
      ({ name, takes, summary }) => `${present([name, takes]).join(" ")} — ${summary[language]}`,
    );
    return {
      text: words.help,
      shared: true,
      card: { language, title: words.help, blocks: [essential(plain(lines.join("\n"))), small(words.helpNote)] },
    };
  },
};

/** In the order in which `help` lists them. */
export const COMMANDS = [...START_COMMANDS, ...WATCH_COMMANDS, ...STEER_COMMANDS, setCommand, ...PEOPLE_COMMANDS, help];
