import { own } from "../../shared/json.ts";
import type { Block } from "../cards/card.ts";
import type { Reply } from "../platform.ts";
import { Objection, type Visit, wordsOf } from "../visit.ts";
import type { Asked, ChatCommand } from "./command.ts";
import { firstWord } from "./parse.ts";

export interface Verb {
  /** What follows it. If that starts with `<`, it is required. */
  takes?: string;
  run(asked: Asked): Promise<Reply>;
}

export function usage(visit: Visit, form: string): Objection {
  return new Objection(wordsOf(visit).command.usage(form));
}

export function cardReply({ language }: Visit, title: string, blocks: Block[]): Reply {
  return { text: title, card: { language, title, blocks } };
}

/** A command with verbs of its own. With none, it lists. */
export function withVerbs(name: string, summary: ChatCommand["summary"], verbs: Record<string, Verb>): ChatCommand {
  const all = Object.keys(verbs).join(" | ");
  return {
    name,
    aliases: [`${name}s`],
    takes: `[${all}]`,
    summary,
    run(asked: Asked) {
      const [word, rest] = firstWord(asked.rest);
      const verb = own(verbs, word || "list");
      if (!verb) throw usage(asked.visit, `${name} ${all}`);
      if (!rest && verb.takes?.startsWith("<")) throw usage(asked.visit, `${name} ${word} ${verb.takes}`);
      return verb.run({ ...asked, rest });
    },
  };
}
