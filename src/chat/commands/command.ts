/** What a chat command is, how it finds its goal, and how to give it verbs of its own. */
import type { Goal } from "../../core/kernel/model.ts";
import type { FeatureParts } from "../../core/runtime/feature.ts";
import type { Runtime } from "../../core/runtime/runtime.ts";
import { goalsOf } from "../../core/store/directory.ts";
import { serviceStore } from "../../core/store/store.ts";
import { own } from "../../shared/json.ts";
import { line } from "../../shared/text.ts";
import type { Block } from "../cards/card.ts";
import type { Language } from "../cards/words/index.ts";
import { type ChatContext, ChatRefusal, wordsOf } from "../context.ts";
import type { Command, Reply } from "../platform.ts";
import { goalsBoundTo, isBound } from "../sql/channels.ts";
import { liveGoalsOf } from "../sql/goals.ts";
import { firstWord, nearest } from "./parse.ts";

interface Listing {
  name: string;
  aliases?: string[];
  /** What follows the name, as `help` shows it. If it starts with `<`, it is required. */
  takes?: string;
  summary: Record<Language, string>;
}

export interface CommandRequest {
  context: ChatContext;
  from: Command;
  /** What was typed after the command's name and, if one was named, its goal. */
  rest: string;
}

export interface GoalCommandRequest extends CommandRequest {
  /** A goal that the person is a member of. Their role in it is for the operation to check. */
  goal: Goal;
  /** Whether it is bound to the channel. If so, a reply that does not say otherwise may be shown to the channel. */
  here: boolean;
}

/**
 * To refuse, throw a `ChatRefusal`, or let an operation's `Refusal` through. `goal` says what may follow the goal's
 * optional id: `nothing`, some `words` of the command's own, or a person's free `text`.
 */
export type ChatCommand = Listing &
  (
    | { goal?: undefined; run(request: CommandRequest): Promise<Reply> }
    | { goal: "nothing" | "words" | "text"; run(request: GoalCommandRequest): Promise<Reply> }
  );

export interface ChatFeatureParts extends FeatureParts {
  chatCommands?: readonly ChatCommand[];
}

/** In the order of the features, which is also that of `help`. */
export function chatCommandsOf({ features }: Runtime): ChatCommand[] {
  return features.flatMap((parts: ChatFeatureParts) => parts.chatCommands ?? []);
}

type Follows = "nothing" | "words" | "text";

async function choose(
  { context, from, rest }: CommandRequest,
  verb: string,
  follows: Follows,
): Promise<[Goal["id"], string]> {
  const { sql } = context.service.database;
  const words = wordsOf(context);
  const bound = await goalsBoundTo(sql, from);
  const mine = context.person
    ? (await goalsOf(sql, { kind: "person", id: context.person.id })).map(({ goal }) => goal)
    : [];

  // Where one goal is implied, "add ship the docs" must not lose its first word to a goal called ship. "ship:" names it.
  const [word, after] = firstWord(rest);
  const couldBeText = follows === "text" && bound.length === 1 && !/^[^\s:：]+[:：]/.test(rest);
  if (mine.includes(word) && !couldBeText) return [word, after];
  if (follows === "nothing" && word) {
    throw new ChatRefusal(
      bound.includes(word) ? words.refusal.stranger : words.command.noSuchGoal(line(word, 64), nearest(word, mine)),
    );
  }

  const live = context.person ? (await liveGoalsOf(sql, context.person.id)).map(({ id }) => id) : [];
  const candidates = bound.length > 0 && verb !== "bind" ? bound.filter((id) => mine.includes(id)) : live;
  const [only, second] = candidates;
  if (second) throw new ChatRefusal(words.command.whichGoal(verb, line(candidates.join(", "), 300)));
  if (!only) throw new ChatRefusal(bound.length > 0 ? words.refusal.stranger : words.command.noGoals);
  return [only, rest];
}

/** The goal that a command is about: the one it names, else the channel's, else the person's only one. */
export async function whichGoal(request: CommandRequest, verb: string, follows: Follows): Promise<GoalCommandRequest> {
  const { context, from } = request;
  const [id, rest] = await choose(request, verb, follows);
  const { goal } = await serviceStore(context.service).readGoal(id);
  context.language = goal.language;
  return { context, from, rest, goal, here: await isBound(context.service.database.sql, id, from) };
}

export interface Verb {
  /** What follows it. If that starts with `<`, it is required. */
  takes?: string;
  run(request: CommandRequest): Promise<Reply>;
}

export function usage(context: ChatContext, form: string): ChatRefusal {
  return new ChatRefusal(wordsOf(context).command.usage(form));
}

export function cardReply({ language }: ChatContext, title: string, blocks: Block[]): Reply {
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
    run(request: CommandRequest) {
      const [word, rest] = firstWord(request.rest);
      const verb = own(verbs, word || "list");
      if (!verb) throw usage(request.context, `${name} ${all}`);
      if (!rest && verb.takes?.startsWith("<")) throw usage(request.context, `${name} ${word} ${verb.takes}`);
      return verb.run({ ...request, rest });
    },
  };
}
