// What `loopgate run` starts for each turn. A model would read the brief on stdin; this asks for it as JSON.
import { readFileSync, writeFileSync } from "node:fs";
import { createClient, isLoopgateError } from "loopgate";
import { generate, rmse, START, train } from "./problem.js";

const seed = Number(process.argv[2]);
const goal = process.env.LOOPGATE_GOAL;
const client = createClient({ url: process.env.LOOPGATE_URL, token: process.env.LOOPGATE_TOKEN });
const { turn, brief } = await client.call("turn.get", { goal });
const { run, stage, subject, incumbent } = brief.lane;

/** A candidate's revision is its settings. @param {import("./problem.js").Settings} settings */
const candidate = (settings) => ({ ref: `candidate:${run}`, revision: JSON.stringify(settings) });
/** @param {string} revision */
const modelFile = (revision) => `model-${Buffer.from(revision).toString("base64url")}.json`;

const MOVES = [
  ["bandwidth", 0.5],
  ["second", 0.25],
  ["ridge", 0.2],
  ["bandwidth", 1.5],
  ["ridge", 3],
  ["second", 2],
];

/** Each stage's work, and the evidence that it ends with. */
const STAGES = {
  baseline() {
    const metrics = { rmse: rmse(train(START, generate("training", seed)), generate("heldOut", seed)) };
    return { kind: "held-out", summary: "Scored the starting settings.", metrics, ...candidate(START) };
  },

  // Takes the moves in turn, each from the best settings so far.
  propose() {
    const best = JSON.parse(incumbent.revision);
    const [name, factor] = MOVES[(brief.lane.round - 1) % MOVES.length];
    const settings = { ...best, [name]: Number((best[name] * factor).toPrecision(3)) };
    return { kind: "proposal", summary: `Multiply ${name} by ${factor}.`, ...candidate(settings) };
  },

  execute() {
    const model = train(JSON.parse(subject.revision), generate("training", seed));
    writeFileSync(modelFile(subject.revision), JSON.stringify(model));
    const metrics = { development_rmse: rmse(model, generate("development", seed)) };
    return { kind: "experiment", summary: `Trained ${modelFile(subject.revision)}.`, metrics, ...subject };
  },

  evaluate() {
    const model = JSON.parse(readFileSync(modelFile(subject.revision), "utf8"));
    const metrics = { rmse: rmse(model, generate("heldOut", seed)) };
    return { kind: "held-out", summary: "Scored the executor's model.", metrics, ...subject };
  },

  report: () => ({
    kind: "report",
    summary: `The best settings are ${incumbent.revision}.`,
    metrics: incumbent.metrics,
  }),
};

// The evaluator compares nothing. It asks for promotion, and Loopgate says whether the score is good enough.
const report = { goal, turn: turn.id, evidence: [STAGES[stage]()] };
await client.call("turn.finish", { ...report, outcome: "done" }).catch((error) => {
  if (!isLoopgateError(error, "not_better")) throw error;
  return client.call("turn.finish", { ...report, outcome: "continue" });
});
