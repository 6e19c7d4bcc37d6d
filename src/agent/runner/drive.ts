/** The agent's part of a turn under `run --host`: the model works and claims, and hears at once whether its claim holds. */
import { LoopgateError, messageOf } from "../../shared/errors.ts";
import type { HostEvent } from "../hosts/host.ts";
import type { HostWith } from "../hosts/index.ts";
import { openSession } from "./host-session.ts";
import { DEFAULT_IDLE_SECONDS, dollarsLeft, NO_COST, startMeter } from "./meter.ts";
import { startPermissions } from "./permissions.ts";
import type { AgentEnding, Attempt, StatedOutcome, Work } from "./runner.ts";
import { quotable } from "./secrets.ts";
import { readTurn } from "./service.ts";
import { turnTools } from "./tools.ts";
import type { Verifier } from "./verify.ts";

/** How often a failed claim goes back to the host in one turn. */
const MOST_RETRIES = 2;
/** How long a host may take over its final message, once its outcome stands. */
const FINAL_MESSAGE_MS = 60_000;
/** A host that does not report its spending as it goes is bounded by time instead. */
const UNMETERED_SECONDS = 1800;

const REMINDER =
  "You stopped without ending your turn. Call turn_finish now: done if the work is complete, or else continue or blocked, with a handoff that says where it stands.";
const REVIEW_REMINDER =
  "You stopped without a verdict. Call turn_finish now: done to accept the work, or continue with a handoff that says what must change.";
const OVER = "Your turn is over. Do nothing more, and reply with your final message.";

type Rest = Extract<HostEvent, { type: "result" | "exit" | "provider" }> | { type: "stopped" };

export async function driveHost(
  work: Work,
  host: HostWith<"driver">,
  prompt: string,
  verifier: Verifier,
): Promise<Attempt> {
  const { runner, open, env } = work;
  const unmetered = host.driver.meters === "nothing";
  const meter = startMeter(work, runner.timeLimitSeconds ?? (unmetered ? UNMETERED_SECONDS : null));
  meter.limitIdle(runner.idleSeconds ?? DEFAULT_IDLE_SECONDS);
  const rests = queue<Rest>();
  meter.signal.addEventListener("abort", () => rests.add({ type: "stopped" }));

  /** The outcome, once it stands. */
  let stated: StatedOutcome | undefined;
  let retries = 0;
  let judging: Promise<unknown> = Promise.resolve();
  let finalMessage: NodeJS.Timeout | undefined;

  /** Null once the outcome stands, whether or not it held; else what the model must mend. */
  function judge(claim: StatedOutcome): Promise<LoopgateError | null> {
    const judged = judging.then(async () => {
      if (stated) return null;
      const fault = await meter.during("Checking the work", () => verifier.rehearse(claim, meter.signal));
      // A mistake in the call itself is no attempt at the work, but it cannot go on for ever either.
      if (fault) retries += fault.error.code === "invalid_input" ? 0.25 : 1;
      if (fault && !fault.final && retries <= MOST_RETRIES) return fault.error;
      stated = claim;
      finalMessage = setTimeout(() => meter.stop("The agent did not stop."), FINAL_MESSAGE_MS).unref();
      if (fault) throw new LoopgateError("turn_over", `${fault.error.message}\n${OVER}`, 409);
      return null;
    });
    judging = judged.catch(() => {});
    return judged;
  }

  async function finish(claim: StatedOutcome): Promise<object> {
    const fault = await judge(claim);
    if (fault) throw fault;
    return { outcome: stated?.outcome, next: OVER };
  }

  async function converse(send: (text: string) => Promise<void>): Promise<AgentEnding> {
    let reminded = false;
    let claimSeen = "";
    for (let next = prompt; !meter.signal.aborted; ) {
      // A host that cannot be written to has exited, and says so.
      send(next).catch((error: unknown) => rests.add({ type: "result", error: messageOf(error) }));
      const rest = await rests.next();
      await judging;
      if (stated || rest.type === "stopped") break;
      if (rest.type === "provider") return { kind: "provider", failure: rest.failure, title: host.title };
      if (rest.type === "exit")
        return broke(
          `${host.title} exited by itself (exit code ${rest.code ?? "none"}). ${quotable(rest.detail, env, 400)}`,
        );
      if (meter.signal.aborted) break;
      if (rest.error) return broke(`${host.title} failed: ${quotable(rest.error, env, 500, "start")}`);

      // A model may state its outcome with the CLI instead of the tool.
      const { claim } = await readTurn(work);
      if (claim && JSON.stringify(claim) !== claimSeen) {
        claimSeen = JSON.stringify(claim);
        const fault = await judge({ outcome: claim.outcome, handoff: claim.handoff }).catch(() => null);
        if (!fault) break;
        next = `${fault.message}\nMend that, then call turn_finish.`;
      } else if (reminded) {
        const what = open.turn.kind === "review" ? "a verdict, so the work is not accepted" : "an outcome";
        return { kind: "unfinished", why: `The agent stopped without stating ${what}.` };
      } else {
        reminded = true;
        next = open.turn.kind === "review" ? REVIEW_REMINDER : REMINDER;
      }
    }
    return stated ? { kind: "claim", claim: stated } : { kind: "unfinished", why: messageOf(meter.signal.reason) };
  }

  try {
    const permissions = await startPermissions(work, meter, () => judging.then(() => !stated && !meter.signal.aborted));
    const { screen, ask, needsPerson } = permissions;
    const session = await openSession(runner, host, turnTools(work, { meter, permissions, finish }), {
      cwd: work.cwd,
      env,
      budgetUsd: dollarsLeft(open),
      screen,
      ask,
      needsPerson,
      isOver: () => stated !== undefined,
      emit(event) {
        meter.see(event);
        if (event.type === "result" || event.type === "exit" || event.type === "provider") rests.add(event);
      },
    });
    const ending = await converse(session.send).finally(() => {
      meter.stop("The turn is over.");
      return session.stop();
    });
    const { usage, message, denied } = meter.seen;
    // A host that reports every call, and reported none, never reached its model.
    const cost = usage || (unmetered && ending.kind !== "provider") ? meter.cost() : NO_COST;
    return { ending, cost, lastWords: message.trim(), denied };
  } finally {
    clearTimeout(finalMessage);
    meter.close();
  }
}

const broke = (why: string): AgentEnding => ({ kind: "unfinished", why: why.trim(), failed: true });

function queue<Item>() {
  const items: Item[] = [];
  let wake = () => {};
  return {
    add(item: Item) {
      items.push(item);
      wake();
    },
    async next(): Promise<Item> {
      while (items.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      return items.shift() as Item;
    },
  };
}
