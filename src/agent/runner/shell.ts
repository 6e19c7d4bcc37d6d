/** Runs one of the operator's shell lines: a check, or `--setup`. */
import { type Program, runToEnd } from "../process-tree.ts";
import { inWords } from "./meter.ts";
import type { Runner } from "./runner.ts";
import { quotable } from "./secrets.ts";
import { boundedText } from "./transcript.ts";

/** `failure` ends a sentence, and is null if the line passed. `output` is the masked end of `log`, which is not masked. */
export async function runShell(
  { checkSeconds: limit, relay }: Pick<Runner, "checkSeconds" | "relay">,
  { cwd, env }: Omit<Program, "argv">,
  line: string,
  signal: AbortSignal,
) {
  const printed = boundedText();
  const late = new AbortController();
  const timer = limit === null ? undefined : setTimeout(() => late.abort(), Math.min(limit * 1000, 2 ** 31 - 1));
  const exitCode = await runToEnd({
    argv: ["/bin/sh", "-c", line],
    cwd,
    env,
    signal: AbortSignal.any([signal, late.signal]),
    onOutput(stream, text) {
      printed.add(text);
      relay(stream, text);
    },
  }).finally(() => clearTimeout(timer));
  const log = printed.read();
  const output = quotable(log.slice(-8000), env, 1500);
  if (late.signal.aborted) return { failure: `was stopped after ${inWords(limit ?? 0)}`, output, log };
  return { failure: exitCode === 0 ? null : `failed (exit code ${exitCode ?? "none"})`, output, log };
}
