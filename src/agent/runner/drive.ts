/** The agent's part of a turn under `run --host`: the model works and claims, and hears at once whether its claim holds. */
import { notesMarkdown } from "../../client/brief.ts";
import type { KeptLease } from "../../client/turn.ts";
import type { NewNote } from "../../client/types.ts";
import { LoopgateError, messageOf } from "../../shared/errors.ts";
import type { HostEvent, Session } from "../hosts/host.ts";
import type { HostWith } from "../hosts/index.ts";
import { openSession } from "./host-session.ts";
import { DEFAULT_IDLE_SECONDS, dollarsLeft, NO_COST, startMeter } from "./meter.ts";
import { startPermissions } from "./permissions.ts";
import type { AgentEnding, Attempt, StatedOutcome, Work } from "./runner.ts";
import { quotable } from "./secrets.ts";
import { readTurn } from "./service.ts";
import { startSteering } from "./steering.ts";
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
const NOT_OVER =
  "If your work takes this into account already, your outcome stands: reply with your final message. If not, see to it, and call turn_finish again.";
export const OVER = "Your turn is over. Do nothing more, and reply with your final message.";

type Rest = Extract<HostEvent, { type: "result" | "exit" | "provider" }> | { type: "stopped" };

/** Meters a host, and tells each time that it comes to rest. */
export function followHost(work: Work, host: HostWith<"driver">) {
  const { runner, env } = work;
  const unmetered = host.driver.meters === "nothing";
  const meter = startMeter(work, runner.timeLimitSeconds ?? (unmetered ? UNMETERED_SECONDS : null));
  meter.limitIdle(runner.idleSeconds ?? DEFAULT_IDLE_SECONDS);
  const rests = queue<Rest>();
  meter.signal.addEventListener("abort", () => rests.add({ type: "stopped" }));
  return {
    meter,
    emit(event: HostEvent) {
      meter.see(event);
      if (event.type === "result" || event.type === "exit" || event.type === "provider") rests.add(event);
    },
    say(session: Session, text: string): Promise<Rest> {
      // A host that cannot be written to has exited, and says so.
      session.send(text).catch((error: unknown) => rests.add({ type: "result", error: messageOf(error) }));
      return rests.next();
    },
    /** How the turn ends, if the host cannot go on from this rest. */
    endingAt(rest: Rest): AgentEnding | null {
      if (rest.type === "provider") return { kind: "provider", failure: rest.failure, title: host.title };
      if (rest.type === "exit")
        return broke(
          `${host.title} exited by itself (exit code ${rest.code ?? "none"}). ${quotable(rest.detail, env, 400)}`,
        );
      if (rest.type === "stopped" || meter.signal.aborted)
        return { kind: "unfinished", why: messageOf(meter.signal.reason) };
      return rest.error ? broke(`${host.title} failed: ${quotable(rest.error, env, 500, "start")}`) : null;
    },
    attempt(ending: AgentEnding): Attempt {
      const { usage, message, denied } = meter.seen;
      // A host that reports every call, and reported none, never reached its model.
      const cost = usage || (unmetered && ending.kind !== "provider") ? meter.cost() : NO_COST;
      return { ending, cost, lastWords: message.trim(), denied };
    },
  };
}

export async function driveHost(
  work: Work,
  host: HostWith<"driver">,
  prompt: string,
  verifier: Verifier,
  lease: KeptLease,
): Promise<Attempt> {
  const { runner, open, env } = work;
  const followed = followHost(work, host);
  const { meter } = followed;
  const steering = startSteering(work, lease, meter.signal);

  /** The outcome, once it stands. */
  let stated: StatedOutcome | undefined;
  /** An outcome that a note crossed. It is judged again when the model has seen the note and come to rest. */
  let crossed: StatedOutcome | undefined;
  let retries = 0;
  let judging: Promise<unknown> = Promise.resolve();
  let finalMessage: NodeJS.Timeout | undefined;

  /** Null once the outcome stands, whether or not it held; else what the model must mend, or must read first. */
  function judge(claim: StatedOutcome): Promise<LoopgateError | NewNote[] | null> {
    async function notesFirst(): Promise<NewNote[] | null> {
      const notes = await steering.takeUnsure();
      crossed = notes.length > 0 ? claim : undefined;
      return crossed ? notes : null;
    }
    const judged = judging.then(async () => {
      if (stated) return null;
      const before = await notesFirst();
      if (before) return before;
      const fault = await meter.during("Checking the work", () => verifier.rehearse(claim, meter.signal));
      // A mistake in the call itself is no attempt at the work, but it cannot go on for ever either.
      if (fault) retries += fault.error.code === "invalid_input" ? 0.25 : 1;
      if (fault && !fault.final && retries <= MOST_RETRIES) return fault.error;
      // A check can take minutes.
      const since = await notesFirst();
      if (since) return since;
      stated = claim;
      steering.sendTo(null);
      finalMessage = setTimeout(() => meter.stop("The agent did not stop."), FINAL_MESSAGE_MS).unref();
      if (fault) throw new LoopgateError("turn_over", `${fault.error.message}\n${OVER}`, 409);
      return null;
    });
    judging = judged.catch(() => {});
    return judged;
  }

  const readFirst = (notes: NewNote[]) => `${notesMarkdown(notes)}\n\n${NOT_OVER}`;

  async function finish(claim: StatedOutcome): Promise<object> {
    const objection = await judge(claim);
    if (objection instanceof LoopgateError) throw objection;
    return objection ? { next: readFirst(objection) } : { outcome: stated?.outcome, next: OVER };
  }

  let claimSeen = "";
  /** A model may state its outcome with the CLI instead of the tool. */
  async function claimToJudge(): Promise<StatedOutcome | undefined> {
    const { claim } = await readTurn(work);
    if (!claim || JSON.stringify(claim) === claimSeen) return crossed;
    claimSeen = JSON.stringify(claim);
    return { outcome: claim.outcome, handoff: claim.handoff };
  }

  async function converse(session: Required<Session>): Promise<AgentEnding> {
    let reminded = false;
    for (let next = prompt; !meter.signal.aborted; ) {
      const resting = followed.say(session, next);
      steering.sendTo(session.steer);
      const rest = await resting;
      steering.sendTo(null);
      await judging;
      if (stated) break;
      const ending = followed.endingAt(rest);
      // A handoff is not lost for want of a final message. Work that may have ignored a note is not handed in, though.
      if (ending?.kind === "unfinished" && (crossed?.outcome === "continue" || crossed?.outcome === "blocked"))
        return { kind: "claim", claim: crossed };
      if (ending) return ending;

      const claim = await claimToJudge();
      if (claim) {
        const objection = await judge(claim).catch(() => null);
        if (!objection) break;
        next = Array.isArray(objection)
          ? readFirst(objection)
          : `${objection.message}\nMend that, then call turn_finish.`;
        continue;
      }
      const notes = await steering.take();
      if (notes.length > 0) next = notesMarkdown(notes);
      else if (reminded) {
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
    const mayAct = () => judging.then(() => !stated && !meter.signal.aborted);
    const permissions = await startPermissions(work, { meter, steering }, mayAct);
    const { screen, ask, needsPerson } = permissions;
    const session = await openSession(runner, host, turnTools(work, { meter, steering, permissions, finish }), {
      cwd: work.cwd,
      env,
      budgetUsd: dollarsLeft(open),
      screen,
      ask,
      needsPerson,
      isOver: () => stated !== undefined,
      emit: followed.emit,
    });
    const ending = await converse(session).finally(() => {
      meter.stop("The turn is over.");
      return session.stop();
    });
    return followed.attempt(ending);
  } finally {
    clearTimeout(finalMessage);
    meter.close();
    await steering.close();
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
