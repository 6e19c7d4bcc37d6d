/** The agent's part of a turn under `run -- <command>`. */
import { messageOf } from "../../shared/errors.ts";
import { usageError } from "../cli/command.ts";
import { readRecord, recordPath, writeRecord } from "../cli/private-files.ts";
import { gitOrNull } from "../git/git.ts";
import type { Host, HostEvent, Usage } from "../hosts/host.ts";
import { rateLimitReset } from "../hosts/rate-limit.ts";
import { runToEnd } from "../process-tree.ts";
import { hostStartedBy, readOutput } from "./command-output.ts";
import { DEFAULT_IDLE_SECONDS, dollarsLeft, startMeter } from "./meter.ts";
import type { AgentEnding, Attempt, Runner, Work } from "./runner.ts";
import { quotable } from "./secrets.ts";
import { askToTryAgain, readTurn } from "./service.ts";

/** A command that has stated its outcome may take this long to wrap up and print its cost. */
const WRAP_UP_MS = 60_000;
/** A host that has printed its result, and then nothing for this long, is not going to exit. */
const AFTER_RESULT_MS = 10_000;
const REMEMBERED_SESSIONS = 50;

const useHostFlag = ({ name }: Host) => `Use \`loopgate run --host ${name}\``;

/** Refuses a host that would run the commands in the goal's authority with no hook to stop it. */
export async function requireGuard(runner: Runner, authority: readonly string[], worktree?: string): Promise<void> {
  const started = hostStartedBy(runner.args);
  if (!started || authority.length === 0) return;
  const { host, args } = started;
  const { guardFile } = host.headless;
  const uncommitted =
    guardFile &&
    runner.worktree &&
    !worktree &&
    (await gitOrNull(runner.cwd, "cat-file", "-e", `HEAD:./${guardFile}`)) === null;
  const cause = uncommitted
    ? `${guardFile} is not committed, so a worktree would not have Loopgate's hook.`
    : await host.headless.whyUnguarded(worktree ?? runner.cwd, args, runner.env);
  if (!cause) return;
  const stake = `"${authority[0]}" needs a person's approval, and nothing would stop ${host.title} from running it.`;
  throw usageError(`${stake} ${cause} ${useHostFlag(host)}, which brings its own guard.`);
}

/** `claimed` fires when the command has stated an outcome. */
export async function runAgentCommand(work: Work, prompt: string, claimed: AbortSignal): Promise<Attempt> {
  const { runner, open, cwd, env } = work;
  await requireGuard(runner, open.brief.authority, cwd);
  const usd = dollarsLeft(open);
  const started = hostStartedBy(runner.args);
  const budget = usd === null ? [] : started?.host.headless.budgetFlags?.(started.args, usd);

  const meter = startMeter(work, runner.timeLimitSeconds);
  const sessions = sessionTotals(runner);
  const graceMs = Math.min(AFTER_RESULT_MS, (runner.idleSeconds ?? Infinity) * 1000);
  const lingering = new AbortController();
  const timers: { result?: NodeJS.Timeout; claim?: NodeJS.Timeout } = {};
  const last: { result?: Extract<HostEvent, { type: "result" }> } = {};
  const wrapUp = () => (timers.claim = setTimeout(() => lingering.abort(), WRAP_UP_MS).unref());
  claimed.addEventListener("abort", wrapUp);
  if (runner.idleSeconds !== null) meter.limitIdle(runner.idleSeconds);

  const output = readOutput((event) => {
    // A script, or a host that prints only its result, may rightly be silent for hours. A host that streams may not.
    meter.limitIdle(DEFAULT_IDLE_SECONDS);
    if (event.type === "session") sessions.enter(event.id);
    if (event.type === "activity" || event.type === "result") {
      clearTimeout(timers.result);
      last.result = event.type === "result" ? event : undefined;
      timers.result = last.result && setTimeout(() => lingering.abort(), graceMs);
    }
    // Hosts report errors that they then retry, so a later success takes one back.
    if (event.type === "result" && !event.error) meter.seen.failure = null;
    meter.see(event.type === "usage" ? { type: "usage", usage: sessions.thisRun(event.usage) } : event);
  }, work.transcript.printed);

  const exitCode = await runToEnd({
    argv: [...runner.args, ...(budget ?? [])],
    cwd,
    env,
    stdin: prompt,
    signal: AbortSignal.any([meter.signal, lingering.signal]),
    onOutput(stream, text) {
      timers.result?.refresh();
      meter.see({ type: "activity" });
      output.write(stream, text);
      runner.relay(stream, text);
    },
  })
    .catch((error: unknown) => {
      throw new Error(`Cannot start ${runner.args[0]} (${messageOf(error)}). Check the command after --.`);
    })
    .finally(() => {
      output.end();
      meter.close();
      for (const timer of Object.values(timers)) clearTimeout(timer);
    });
  sessions.save();

  const host = output.host ?? started?.host;
  const { message, denied, failure } = meter.seen;
  const { result } = last;
  const exitedWell = exitCode === 0 || (lingering.signal.aborted && result !== undefined);
  const succeeded = exitedWell && !result?.error && !failure;
  // A run that ended well is not undone by a last call that went over the budget.
  const stopped = meter.signal.aborted && (work.signal.aborted || !succeeded || (output.host && !result));

  async function ending(): Promise<AgentEnding> {
    const { claim } = await readTurn(work);
    const title = host?.title ?? "The command";
    // Only a failed script's last lines count: a test named "handles rate limits" is not a rate limit.
    const lastLines = exitedWell || output.host ? "" : output.tail.split("\n").slice(-3).join("\n");
    const resetAt = rateLimitReset(lastLines, Date.now());
    if (claim?.reason) return { kind: "released", why: { reason: claim.reason, detail: claim.detail } };
    if (claim)
      return { kind: "claim", claim: { outcome: claim.outcome, handoff: claim.handoff, reviewer: claim.reviewer } };
    if (failure) return { kind: "provider", failure, title };
    if (resetAt) return { kind: "provider", failure: { cause: "rate_limit", message: lastLines, resetAt }, title };
    if (stopped) return { kind: "unfinished", why: messageOf(meter.signal.reason) };
    if (!succeeded) {
      const why = [`The command failed (exit code ${exitCode ?? "none"}).`, result?.error].filter(Boolean).join(" ");
      // A script's exit code is its verdict, in a review too. A host's says only that it broke.
      return { kind: "unfinished", why, failed: true, ...(!host && { verdict: true }) };
    }
    if (host && denied.length > 0) return askAboutDenials(work, host, denied);
    if (host && open.turn.kind === "review") {
      runner.log(`${host.title} gave no verdict. ${useHostFlag(host)}, which gives it the tools to state one.`);
      return { kind: "unfinished", why: "The reviewer stated no verdict, so the work is not accepted.", failed: true };
    }
    return { kind: "claim", claim: { outcome: "done" }, by: host ? "host's exit" : "script's exit" };
  }

  const lastWords =
    message || (started && !output.host)
      ? (message || output.tail).trim()
      : quotable(output.host && result ? "" : output.tail, env, 1200);
  return { ending: await ending(), cost: meter.cost(), lastWords, denied };
}

/** The next turn would be denied the same tools, so the todo waits for a person. */
async function askAboutDenials(work: Work, host: Host, denied: string[]): Promise<AgentEnding> {
  const { runner } = work;
  const advice = `${useHostFlag(host)}, which puts such requests to a person, or allow them in ${host.title}'s settings.`;
  runner.log(`${host.title} was denied tools, so its exit code proves nothing. ${advice}`);
  const question = `${host.title} was denied tools that it asked for, so this todo is not done. Try it again?`;
  const context = `It was denied:\n${denied.map((what) => `• ${what}`).join("\n")}\n\n${advice}`;
  await askToTryAgain(work, question, context);
  return { kind: "unfinished", why: `${host.title} exited 0 after it was denied tools, which proves nothing.` };
}

/** A resumed session reports the totals of its whole life, so those of its earlier turns are remembered and taken off. */
function sessionTotals({ env, goal, client }: Runner) {
  const path = recordPath(env, "sessions", client.url, goal);
  const known = () => readRecord<[string, Usage][]>(path) ?? [];
  const size = ({ input, cached, output }: Usage) => input + cached + output;
  let id: string | undefined;
  let before: Usage | undefined;
  let latest: Usage | undefined;
  return {
    enter(session: string) {
      if (session !== id) before = known().find(([one]) => one === session)?.[1];
      id = session;
    },
    thisRun(usage: Usage): Usage {
      latest = usage;
      // Totals that have not grown belong to a session that began again.
      if (!before || (size(usage) <= size(before) && (usage.usd ?? 0) <= (before.usd ?? 0))) return usage;
      const less = (now: number, then = 0) => Math.max(0, Number((now - then).toFixed(9)));
      return {
        input: less(usage.input, before.input),
        cached: less(usage.cached, before.cached),
        output: less(usage.output, before.output),
        usd: usage.usd === undefined ? undefined : less(usage.usd, before.usd),
      };
    },
    save() {
      if (id && latest)
        writeRecord(path, [[id, latest], ...known().filter(([one]) => one !== id)].slice(0, REMEMBERED_SESSIONS));
    },
  };
}

/** Whether the command's provider answers again. The command runs outside any turn, with a prompt that asks for nothing. */
export async function commandAnswers(program: Omit<Parameters<typeof runToEnd>[0], "onOutput">): Promise<boolean> {
  let failed = false;
  const output = readOutput((event) => {
    if (event.type === "provider") failed = true;
    if (event.type === "result" && !event.error) failed = false;
  });
  const exitCode = await runToEnd({ ...program, onOutput: output.write });
  output.end();
  return !failed && exitCode !== null;
}
