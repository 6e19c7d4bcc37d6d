import type { Goal } from "../../core/kernel/model.ts";
import type { Language } from "../cards/words/index.ts";
import type { Command, Reply } from "../platform.ts";
import type { Visit } from "../visit.ts";

interface Listing {
  name: string;
  aliases?: string[];
  /** What follows the name, as `help` shows it. If it starts with `<`, it is required. */
  takes?: string;
  summary: Record<Language, string>;
}

export interface Asked {
  visit: Visit;
  from: Command;
  /** What was typed after the command's name and, if one was named, its goal. */
  rest: string;
}

export interface AskedOfGoal extends Asked {
  /** A goal that the visitor is a member of. Their role in it is for the operation to check. */
  goal: Goal;
  /** Whether it is bound to the channel. If so, a reply that does not say otherwise may be shown to the channel. */
  here: boolean;
}

/**
 * To refuse, throw an `Objection`, or let an operation's `Refusal` through. `goal` says what may follow the goal's
 * optional id: `nothing`, some `words` of the command's own, or a person's free `text`.
 */
export type ChatCommand = Listing &
  (
    | { goal?: undefined; run(asked: Asked): Promise<Reply> }
    | { goal: "nothing" | "words" | "text"; run(asked: AskedOfGoal): Promise<Reply> }
  );
