/** What one agent's CLI call costs, against starting Node and doing nothing. */
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { packagePath } from "../src/shared/package-root.ts";

export const CLI_RATIO_TARGET = 3;

export interface CliTimes {
  /** Medians, in milliseconds. */
  nodeMs: number;
  cliMs: number;
  ratio: number;
}

const WARM_UP_ROUNDS = 3;
const median = (times: number[]) => times.toSorted((a, b) => a - b)[Math.floor(times.length / 2)] ?? Number.NaN;

/**
 * Times `loopgate quota should-run --json` and `node -e 0` by turns, so that both meet the same load. The environment
 * is bare, since a variable such as NODE_EXTRA_CA_CERTS would slow both and flatter the ratio.
 */
export async function benchCli(service: {
  url: string;
  token: string;
  goal?: string;
  rounds?: number;
}): Promise<CliTimes> {
  const { url, token, goal, rounds = 31 } = service;
  const home = mkdtempSync(join(tmpdir(), "loopgate-bench-"));
  const env = { HOME: home, LOOPGATE_URL: url, LOOPGATE_TOKEN: token, LOOPGATE_GOAL: goal };

  async function time(...args: string[]): Promise<{ ms: number; stdout: string }> {
    const start = performance.now();
    // "No" is exit code 1, and is as good an answer as "yes".
    const { stdout } = await promisify(execFile)(process.execPath, args, { env, cwd: home }).catch(
      (failed: { stdout: string }) => failed,
    );
    return { ms: performance.now() - start, stdout };
  }

  try {
    const [node, cli]: [number[], number[]] = [[], []];
    for (let round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
      node.push((await time("-e", "0")).ms);
      const { ms, stdout } = await time(packagePath("dist", "loopgate.js"), "quota", "should-run", "--json");
      if (!stdout.includes('"should_run"')) throw new Error(`The CLI gave no decision: ${stdout}`);
      cli.push(ms);
    }
    const [nodeMs, cliMs] = [median(node.slice(WARM_UP_ROUNDS)), median(cli.slice(WARM_UP_ROUNDS))];
    return { nodeMs, cliMs, ratio: cliMs / nodeMs };
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
