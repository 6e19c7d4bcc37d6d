/** Whether a lane makes sense: each stage by itself, and the routes between them. */
import { own } from "../../../shared/json.ts";
import { namesIn, RUN_NAMES } from "./inputs.ts";
import { choices, type Mistake, quoted } from "./problem.ts";
import { ENDINGS, type Lane, type Stage } from "./schema.ts";

const OUTCOMES = ["done", "failed", "blocked", "stale", "revise", "rejected", "exhausted", "target", "plateau"];

/** The outcomes that a stage has only because of one of its fields. */
const NEEDS: ReadonlyMap<string, readonly [field: string, has: (stage: Stage) => unknown]> = new Map([
  ["stale", ['"subject: keeps"', (stage: Stage) => stage.subject === "keeps"]],
  ["revise", ["a gate", (stage: Stage) => stage.gate]],
  ["rejected", ["a gate", (stage: Stage) => stage.gate]],
  ["exhausted", ["rounds", (stage: Stage) => stage.rounds]],
  ["target", ["beats", (stage: Stage) => stage.beats]],
  ["plateau", ["beats", (stage: Stage) => stage.beats]],
]);

function clashes(stage: Stage): [field: string, message: string][] {
  const { gate, subject, next, beats, for_each } = stage;
  const kinds = [...stage.requires, ...stage.verdicts];
  const prose = namesIn(`${stage.title} ${stage.instructions} ${gate?.question}`);
  const rules: [unknown, string, string][] = [
    [ENDINGS.includes(stage.id), "title", `a stage cannot be called "${stage.id}", which ends a run. Rename it.`],
    [subject && kinds.length === 0, "subject", "needs evidence that names it. Add requires or verdicts."],
    [stage.metrics.length > 0 && kinds.length === 0, "metrics", "need evidence to carry them. Add requires."],
    [beats && stage.requires.length === 0, "beats", "needs evidence to carry its metric. Add requires."],
    [beats?.stages.length === 0, "beats", "needs the stages whose result is to be beaten. Name one."],
    [beats?.target !== undefined && !next.target, "next", 'must say where "target" leads. Add "target: finish".'],
    [
      beats?.patience && !(next.plateau && next.failed),
      "next",
      'must say where "failed" and "plateau" lead. Add both.',
    ],
    [subject === "keeps" && !next.stale, "subject", 'must say what follows a change. Add "stale: <stage>" under next.'],
    [gate?.action && subject !== "keeps", "gate", 'an action is granted for one revision. Add "subject: keeps".'],
    [gate?.action && stage.read_only, "read_only", "forbids the gate's action. Remove one of the two."],
    [for_each?.length === 0, "for_each", "must not be empty. Name its items."],
    [
      for_each && (gate || stage.rounds || beats || subject === "sets"),
      "for_each",
      'cannot go with gate, rounds, beats or "subject: sets". Give those a stage of their own.',
    ],
    [!for_each && prose.includes("item"), "title", "{{item}} has a value only under for_each. Add that, or remove it."],
    [
      stage.verdicts.some((kind) => OUTCOMES.includes(kind)),
      "verdicts",
      `may not be ${OUTCOMES.join(", ")}. Rename it.`,
    ],
    [
      stage.links.some((kind) => !kinds.includes(kind)),
      "links",
      "may name only kinds in requires or verdicts. Add it there.",
    ],
  ];
  return rules.flatMap(([broken, field, message]) => (broken ? [[field, message]] : []));
}

function stageMistakes(stage: Stage, ids: readonly string[]): Mistake[] {
  const at = (...path: string[]) => ["stages", stage.id, ...path];
  const unknown = (path: string[], names: readonly string[], known = ids) =>
    names
      .filter((name) => !known.includes(name))
      .map((name) => ({ path: at(...path), message: `there is no stage ${quoted(name)}.${choices(name, known)}` }));
  const outcomes = [...OUTCOMES, ...(stage.for_each ? [] : stage.verdicts)];

  return [
    ...clashes(stage).map(([field, message]) => ({ path: at(field), message })),
    ...unknown(["not_by"], stage.not_by),
    ...unknown(["beats", "stages"], stage.beats?.stages ?? []),
    ...unknown(["signals"], stage.signals ? [stage.signals] : []),
    ...Object.entries(stage.next).flatMap(([outcome, target]) => {
      const [field, has] = NEEDS.get(outcome) ?? [];
      const path = at("next", outcome);
      if (!outcomes.includes(outcome)) return { path, message: `is not an outcome.${choices(outcome, outcomes)}` };
      if (has && !has(stage)) return { path, message: `can happen only with ${field}. Add that, or remove this.` };
      return unknown(["next", outcome], [target], [...ids, ...ENDINGS]);
    }),
  ];
}

export function inputMistakes(inputs: Lane["inputs"]): Mistake[] {
  const names = Object.keys(inputs);
  return Object.entries(inputs).flatMap(([name, { type, same }]) => {
    if (RUN_NAMES.includes(name)) return { path: ["inputs", name], message: "is a name that runs use. Rename it." };
    const path = ["inputs", name, "same"];
    if (same.length > 0 && type !== "run") return { path, message: 'goes only with "type: run". Add that.' };
    return same
      .filter((other) => !names.includes(other))
      .map((other) => ({ path, message: `${quoted(other)} is not an input.${choices(other, names)}` }));
  });
}

export function stageMistakesIn({ stages }: Lane): Mistake[] {
  const ids = stages.map(({ id }) => id);
  return stages.flatMap((stage) => stageMistakes(stage, ids));
}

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

/** Every stage must be reached, in a workable order, and every loop must end. */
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
