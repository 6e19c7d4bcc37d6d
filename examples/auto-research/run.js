// Starts the auto-research lane in a new goal, runs three runners until it ends, and prints what was measured.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs, promisify } from "node:util";

const CLI = fileURLToPath(new URL("../../dist/loopgate.js", import.meta.url));
const AGENT = fileURLToPath(new URL("agent.js", import.meta.url));
const ROLES = ["proposer", "executor", "evaluator"];

const { seed, budget } = parseArgs({
  options: { seed: { type: "string", default: "1" }, budget: { type: "string", default: "10" } },
}).values;
if (!/^\d{1,6}$/.test(seed)) throw new Error("--seed must be a whole number below a million.");
const goal = `tuning-${Date.now().toString(36)}`;

/** The CLI finds the service and the admin's token as it does in a shell. @param {string[]} words */
async function loopgate(...words) {
  return JSON.parse((await promisify(execFile)(process.execPath, [CLI, ...words, "--json"])).stdout);
}

const question = "Which settings give kernel ridge regression the lowest error?";
await loopgate("goal", "create", "--id", goal, "--objective", question);
const tokens = [];
for (const role of ROLES) {
  tokens.push(
    (await loopgate("agent", "register", "--id", `${goal}-${role}`, "--goals", goal, "--capabilities", role)).token,
  );
}
const inputs = ["metric=rmse", "direction=lower", "margin=0.005", "target=0.16", "patience=4", `budget=${budget}`];
const started = await loopgate(
  "lane",
  "start",
  "auto-research",
  ...inputs,
  ...ROLES.map((role) => `${role}=${role}`),
  "--goal",
  goal,
);

const cwd = mkdtempSync(join(tmpdir(), "loopgate-research-"));
await Promise.all(
  tokens.map((token) => {
    const command = [CLI, "run", "--goal", goal, "--until-idle", "--", process.execPath, AGENT, seed];
    const env = { ...process.env, LOOPGATE_TOKEN: token };
    return once(spawn(process.execPath, command, { cwd, env, stdio: ["ignore", "ignore", "inherit"] }), "close");
  }),
);
rmSync(cwd, { recursive: true });

const { run } = await loopgate("lane", "get", "--goal", goal, "--run", started.run.id);
if (run.status !== "finished")
  throw new Error(`The run is ${run.status}, at ${run.stage}. The runners' lines above say why.`);
const scored = run.steps.filter(({ metrics }) => "rmse" in metrics);
for (const { stage, outcome, revision, metrics } of scored) {
  const fate = stage === "baseline" ? stage : ["done", "target"].includes(outcome) ? "promoted" : "retired";
  console.log(`${fate.padEnd(9)} ${metrics.rmse.toFixed(4)}  ${revision}`);
}
const best = run.results.findLast(({ metrics }) => "rmse" in metrics);
console.log(`Stopped on ${run.steps.at(-2).outcome.replace("exhausted", "budget")}, in the goal ${goal}.`);
console.log(`Best: held-out RMSE ${best.metrics.rmse} with ${best.revision}`);
