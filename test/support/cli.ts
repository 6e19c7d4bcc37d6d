import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { Writable } from "node:stream";
import { onTestFinished } from "vitest";
import { deriveManifest, loadCommands } from "../../scripts/manifest.ts";
import { runCli } from "../../src/agent/cli/program.ts";
import { stopTree } from "../../src/agent/process-tree.ts";
import { scratchFolder } from "./scratch.ts";

let manifest;

/**
 * The CLI, in this process, with a home and a folder of its own and only these settings.
 * A command line is a list, or text that is split at spaces; more arguments may follow it.
 */
export function shell(settings, { cwd = scratchFolder(), home = scratchFolder(), isTTY = false } = {}) {
  if (!settings.LOOPGATE_URL)
    throw new Error("A test must name its own service, or the CLI would try the default port.");
  const env = { HOME: home, ...settings };
  async function run(argv, input = "") {
    const [stdout, stderr, written] = [[], [], []];
    const bytes = new Writable({ write: (part, _encoding, done) => done(void written.push(part)) });
    const terminal = {
      env,
      cwd,
      self: ["node", "/opt/my tools/loopgate.js"],
      stdin: async () => Buffer.from(input),
      stdout: Object.assign(bytes, { isTTY }),
      print: (line) => void stdout.push(line),
      warn: (line) => void stderr.push(line),
    };
    const code = await runCli(argv, terminal, { manifest: await (manifest ??= deriveManifest("1.0.0")), loadCommands });
    const out = stdout.join("\n");
    return { code, out, bytes: Buffer.concat(written), err: stderr.join("\n"), json: () => JSON.parse(out) };
  }
  const words = (line, more) => [...(Array.isArray(line) ? line : line.split(" ")), ...more];
  return Object.assign((line, ...more) => run(words(line, more)), {
    cwd,
    home,
    env,
    withStdin: (input, line, ...more) => run(words(line, more), input),
  });
}

/** A process with only these settings, which is killed at the end of the test if it is still there. */
export function launch(program, args, { cwd, env }) {
  const mark = randomUUID();
  const child = spawn(program, args, {
    cwd,
    env: { PATH: process.env.PATH, TEST_PROCESS_TREE: mark, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (output += text));
  const exited = once(child, "close").then(([code]) => code);
  onTestFinished(async () => {
    // Also what it started, which would otherwise still write to the folders that are removed next.
    await stopTree(child.pid, mark, [["SIGKILL", 10_000]]);
    await exited;
  });
  return { child, exited, output: () => output };
}

/** Waits for a goal's open gate, and answers it as this person. */
export async function answerNextGate(owner, option = "approve", comment?) {
  for (let gate; ; await new Promise((resolve) => setTimeout(resolve, 25))) {
    [gate] = (await owner("gate.list", { status: "open" })).gates;
    if (gate) return (await owner("gate.answer", { gate: gate.id, option, comment })).gate;
  }
}
