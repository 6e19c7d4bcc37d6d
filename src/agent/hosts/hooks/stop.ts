import type { Cli } from "../../cli/command.ts";
import { setting } from "../../cli/identity.ts";
import { readRecord, recordPath, writeRecord } from "../../cli/private-files.ts";
import type { HookInput } from "./dialects.ts";

/** How often this session was sent back to work, and at what point of the work last. */
interface Nudges {
  position: string;
  inARow: number;
  atThisPosition: number;
}

const MOST_IN_A_ROW = 25;
const MOST_AT_ONE_POSITION = 3;

/** Why the agent should go on, or null to let it stop. */
export async function reasonToGoOn(cli: Cli, input: HookInput, signal: AbortSignal): Promise<string | null> {
  // Under the runner, the runner begins the next turn. And a user who pressed stop meant it.
  if (setting(cli.env, "LOOPGATE_TURN") || (input.status ?? "completed") !== "completed") return null;
  const advice = await cli.client("agent").call("quota.should-run", { goal: await cli.goal("agent") }, { signal });
  if (!advice.should_run) return null;

  // Codex has no loop guard of its own. An agent that ignored the last nudge would ignore the next.
  const path = recordPath(cli.env, "nudges", cli.identity("agent").token);
  const session = input.session_id ?? input.conversation_id;
  const position = [session, advice.reason, advice.todo?.id, advice.quota.slots_used].join(" ");
  const last = readRecord<Nudges>(path);
  const nudged = input.stop_hook_active === true || (input.loop_count ?? 0) > 0;
  const atThisPosition = last?.position === position ? last.atThisPosition + 1 : 1;
  const inARow = nudged ? (last?.inARow ?? MOST_IN_A_ROW) + 1 : 1;
  if (inARow > MOST_IN_A_ROW || atThisPosition > (nudged ? 1 : MOST_AT_ONE_POSITION)) return null;
  writeRecord(path, { position, inARow, atThisPosition } satisfies Nudges);

  return advice.reason === "own_lease"
    ? `Your Loopgate turn on "${advice.todo?.title}" is still open. End it with turn_finish: done with evidence, or continue with a handoff.`
    : `Loopgate has work for you: "${advice.todo?.title}". Call turn_begin.`;
}
