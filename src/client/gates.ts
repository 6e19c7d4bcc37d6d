import type { CallOptions, Client } from "./client.ts";
import type { Gate } from "./types.ts";

export interface WaitOptions extends Pick<CallOptions, "signal" | "onRetry"> {
  /** Default: no limit. At the limit the gate is returned, still open. */
  timeoutSeconds?: number;
}

const LONGEST_POLL_SECONDS = 50;

/** Waits until a gate is answered, withdrawn or expired, through any restart of the service. */
export async function waitForGate(
  client: Client,
  which: { goal?: string; gate: string },
  { timeoutSeconds = Infinity, ...options }: WaitOptions = {},
): Promise<Gate> {
  const end = Date.now() + timeoutSeconds * 1000;
  const onRetry: CallOptions["onRetry"] = (error) => {
    if (Date.now() >= end) throw error;
    options.onRetry?.(error);
  };
  for (;;) {
    const wait_seconds = Math.min(LONGEST_POLL_SECONDS, Math.max(0, Math.ceil((end - Date.now()) / 1000)));
    const patient = { signal: options.signal, onRetry, retries: Infinity };
    const { gate } = await client.call("gate.get", { ...which, wait_seconds }, patient);
    if (gate.status !== "open" || Date.now() >= end) return gate;
  }
}

/** Only a person's approving answer counts: silence, expiry and withdrawal never do. */
export function isApproved(gate: Gate): boolean {
  return gate.status === "answered" && gate.answer?.effect === "approve";
}
