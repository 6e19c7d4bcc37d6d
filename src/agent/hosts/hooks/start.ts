import { briefMarkdown } from "../../../client/brief.ts";
import type { Cli } from "../../cli/command.ts";
import { setting } from "../../cli/identity.ts";

/** What a new session should know. It claims nothing: opening an editor must not cost a slot. */
export async function startContext(cli: Cli, signal: AbortSignal): Promise<string | null> {
  // The runner has put the brief in the prompt.
  if (setting(cli.env, "LOOPGATE_TURN")) return null;
  const client = cli.client("agent");
  const goal = await cli.goal("agent");
  const { turn, lease, brief, ...advice } = await client.call("turn.get", { goal }, { signal });
  if (turn && lease && brief) {
    const where = `You have an open Loopgate turn: turn ${turn.id}, fence ${lease.fence}, until ${lease.expires_at}.`;
    return `${where}\n\n${briefMarkdown(brief)}`;
  }
  const { objective } = (await client.call("goal.get", { goal }, { signal })).goal;
  const next = advice.should_run
    ? `Next is "${advice.todo?.title}". Call turn_begin to take it and get its brief.`
    : `There is nothing for you to run now: ${advice.decision} (${advice.reason}).`;
  return `Loopgate goal ${goal}: ${objective}\n${next}`;
}
