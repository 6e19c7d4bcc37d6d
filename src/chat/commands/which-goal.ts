import type { Goal } from "../../core/kernel/model.ts";
import { goalsOf } from "../../core/store/directory.ts";
import { line } from "../../shared/text.ts";
import { serviceStore } from "../delivery/projector.ts";
import { goalsBoundTo, isBound } from "../sql/bindings.ts";
import { liveGoalsOf } from "../sql/goals.ts";
import { Objection, wordsOf } from "../visit.ts";
import type { Asked, AskedOfGoal } from "./command.ts";
import { firstWord, nearest } from "./parse.ts";

type Follows = "nothing" | "words" | "text";

async function choose({ visit, from, rest }: Asked, verb: string, follows: Follows): Promise<[Goal["id"], string]> {
  const { sql } = visit.service.database;
  const words = wordsOf(visit);
  const bound = await goalsBoundTo(sql, from);
  const mine = visit.person
    ? (await goalsOf(sql, { kind: "person", id: visit.person.id })).map(({ goal }) => goal)
    : [];

  // Where one goal is implied, "add ship the docs" must not lose its first word to a goal called ship. "ship:" names it.
  const [word, after] = firstWord(rest);
  const couldBeText = follows === "text" && bound.length === 1 && !/^[^\s:：]+[:：]/.test(rest);
  if (mine.includes(word) && !couldBeText) return [word, after];
  if (follows === "nothing" && word) {
    throw new Objection(
      bound.includes(word) ? words.refusal.stranger : words.command.noSuchGoal(line(word, 64), nearest(word, mine)),
    );
  }

  const live = visit.person ? (await liveGoalsOf(sql, visit.person.id)).map(({ id }) => id) : [];
  const candidates = bound.length > 0 && verb !== "bind" ? bound.filter((id) => mine.includes(id)) : live;
  const [only, second] = candidates;
  if (second) throw new Objection(words.command.whichGoal(verb, line(candidates.join(", "), 300)));
  if (!only) throw new Objection(bound.length > 0 ? words.refusal.stranger : words.command.noGoals);
  return [only, rest];
}

/** The goal that a command is about: the one it names, else the channel's, else the visitor's only one. */
export async function whichGoal(asked: Asked, verb: string, follows: Follows): Promise<AskedOfGoal> {
  const { visit, from } = asked;
  const [id, rest] = await choose(asked, verb, follows);
  const { goal } = await serviceStore(visit.service).readGoal(id);
  visit.language = goal.language;
  return { visit, from, rest, goal, here: await isBound(visit.service.database.sql, id, from) };
}
