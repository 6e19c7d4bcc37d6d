import { Webhook } from "standardwebhooks";
import { LoopgateError, messageOf } from "../shared/errors.ts";

/** A hint that the agent may have work. `turn.begin` decides whether it has. */
export interface WakeUp {
  type: "agent.wake";
  timestamp: string;
  data: {
    goal: string;
    agent: string;
    decision: string;
    reason: string;
    should_run: boolean;
    todo: string | null;
    /** Gates of this agent's that have ended. */
    gates: string[];
  };
}

/**
 * Checks a wake-up's signature and age (5 minutes) and returns its body; throws `unauthenticated` otherwise.
 * `body` must be the bytes as they arrived, not JSON that was parsed and written again.
 */
export function verifyWakeUp(
  secret: string,
  body: string | Uint8Array,
  headers: Headers | Record<string, string | string[] | undefined>,
): WakeUp {
  const entries = headers instanceof Headers ? [...headers] : Object.entries(headers);
  const plain = Object.fromEntries(entries.map(([name, value]) => [name, String(value ?? "")]));
  try {
    return new Webhook(secret).verify(body, plain) as WakeUp;
  } catch (cause) {
    throw new LoopgateError("unauthenticated", `Not a wake-up from Loopgate: ${messageOf(cause)}.`, 401, { cause });
  }
}
