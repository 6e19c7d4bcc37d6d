import { isApproved, waitForGate } from "../../client/gates.ts";
import type { Gate } from "../../client/types.ts";
import type { Cli } from "./command.ts";
import { EXIT } from "./exit.ts";
import { parseDuration } from "./values.ts";

export const TIMEOUT_OPTION = { "--timeout <duration>": "Stop waiting after this long; the gate stays open" };

export function timeoutOf({ options }: Cli): number | undefined {
  return typeof options.timeout === "string" ? parseDuration("--timeout", options.timeout) : undefined;
}

/** Waits for a gate to end, prints how it did, and gives 0 only for an approval. */
export async function awaitGate(cli: Cli, goal: string, id: string, more: object = {}): Promise<number> {
  let warned = false;
  const gate = await waitForGate(
    cli.client(),
    { goal, gate: id },
    {
      timeoutSeconds: timeoutOf(cli),
      onRetry(error) {
        if (!warned) cli.warn(`${error.message} Still waiting.`);
        warned = true;
      },
    },
  );
  cli.show({ ...more, gate }, outcomeLine(gate));
  if (gate.status === "open") return EXIT.stillOpen;
  return isApproved(gate) ? EXIT.ok : EXIT.no;
}

function outcomeLine({ id, status, answer }: Gate): string {
  if (!answer) return `Gate ${id} is ${status === "open" ? "still open" : status}: not approved.`;
  return `${answer.by} chose ${answer.option} (${answer.effect}) on gate ${id}${answer.comment ? `: ${answer.comment}` : "."}`;
}
