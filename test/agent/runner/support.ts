import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { launch } from "../../support/cli.ts";
import { builtCli } from "../../support/process.ts";
import { scratchFolder, scratchRepository } from "../../support/scratch.ts";

const cli = await builtCli();

/** A repository, and runners in it whose command is a shell script. A script leaves notes for the test in `$OUT`. */
export function workshop(url) {
  const [cwd, out] = [scratchRepository(), scratchFolder()];
  const note = (name) => (existsSync(`${out}/${name}`) ? readFileSync(`${out}/${name}`, "utf8").trim() : "");
  function runner(agent, flags, script, env = {}) {
    const settings = { HOME: out, OUT: out, LOOPGATE_URL: url, LOOPGATE_TOKEN: agent.token, ...env };
    const prelude = `loopgate() { "${process.execPath}" "${cli}" "$@"; }\n`;
    return launch(process.execPath, [cli, "run", ...flags, "--", "sh", "-c", prelude + script], { cwd, env: settings });
  }
  return { cwd, out, note, runner };
}

/** Leaves an orphan in a session of its own, notes its id in `$OUT/pid`, and waits. Both end by themselves if a failing test leaves them. */
export const HANG = `node -e '
  const { pid } = require("child_process").spawn("sleep", ["120"], { detached: true, stdio: "ignore" });
  require("fs").writeFileSync(process.env.OUT + "/pid", String(pid));
  process.exit()'; sleep 120`;

/** A zombie that nobody has reaped is not running. */
export function isRunning(pid) {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).trim().startsWith("Z");
  } catch (error) {
    if (error.status === 1) return false;
    throw error;
  }
}
