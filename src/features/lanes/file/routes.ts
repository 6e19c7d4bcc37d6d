/** Whether the ways through a lane make sense: every stage is reached, in a workable order, and every loop ends. */

import { own } from "../../../shared/json.ts";
import type { Mistake } from "./problem.ts";
import type { Lane, Stage } from "./schema.ts";

type Exits = (stage: Stage) => string[];

export function exits({ next, verdicts }: Stage): [outcome: string, target: string][] {
  const everyVerdictLeads = verdicts.length > 0 && verdicts.every((verdict) => own(next, verdict));
  return Object.entries(next).filter(([outcome]) => outcome !== "done" || !everyVerdictLeads);
}

const allExits: Exits = (stage) => exits(stage).map(([, target]) => target);

/** The exits that leave a stage undone. */
const undoneExits: Exits = (stage) =>
  exits(stage).flatMap(([outcome, target]) => (["done", "target", ...stage.verdicts].includes(outcome) ? [] : target));

/** The exits that a run may take any number of times without anyone being asked. */
const endlessExits: Exits = (stage) => (stage.rounds ? [stage.next.exhausted ?? []].flat() : allExits(stage));

function reached({ stages }: Lane, from: readonly string[], exitsOf: Exits): Set<string> {
  const seen = new Set(from);
  for (const id of seen) {
    const stage = stages.find((candidate) => candidate.id === id);
    for (const target of stage ? exitsOf(stage) : []) seen.add(target);
  }
  return seen;
}

export function routeMistakes(lane: Lane): Mistake[] {
  const { stages } = lane;
  const starts = [stages[0]?.id ?? "", ...stages.flatMap(({ signals }) => signals ?? [])];
  const comesBefore = (stage: Stage, needed: (other: Stage) => boolean) =>
    reached(lane, starts, (other) => (needed(other) ? undoneExits : allExits)(other)).has(stage.id);
  const reachable = reached(lane, starts, allExits);
  const looping = stages.find((stage) => reached(lane, endlessExits(stage), endlessExits).has(stage.id));

  return stages.flatMap((stage) => {
    const rules: [unknown, string[], string][] = [
      [!reachable.has(stage.id), [], "nothing leads to this stage. Name it under another stage's next, or remove it."],
      [
        stage === looping,
        [],
        'a run could come back here for ever. Give a stage in this loop a limit, like "rounds: 3".',
      ],
      [
        stage.subject === "keeps" && comesBefore(stage, ({ subject }) => subject === "sets"),
        ["subject"],
        'a run can get here with no subject to keep. Give an earlier stage "subject: sets".',
      ],
      [
        stage.beats && comesBefore(stage, ({ id }) => stage.beats?.stages.includes(id) === true),
        ["beats"],
        "a run can get here with no result to beat. Name a stage that is always done first.",
      ],
      [
        stage.beats?.stages.some((id) => {
          const rival = stages.find((other) => other.id === id);
          return rival?.for_each || ![...(rival?.metrics ?? []), rival?.beats?.metric].includes(stage.beats?.metric);
        }),
        ["beats"],
        "each of its stages must be one todo that reports this metric. Add it to that stage's metrics.",
      ],
    ];
    return rules.flatMap(([broken, path, message]) => (broken ? { path: ["stages", stage.id, ...path], message } : []));
  });
}
