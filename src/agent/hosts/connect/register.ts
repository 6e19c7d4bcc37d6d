import { type Client, createClient } from "../../../client/client.ts";
import { isLoopgateError } from "../../../shared/errors.ts";
import type { Cli } from "../../cli/command.ts";
import type { Connection } from "../../cli/connections.ts";
import { usageError } from "../../cli/exit.ts";

export interface Joining {
  agent: string;
  goal: string;
}

/** The saved connection, if the service still takes its token for this goal. */
export async function stillValid(
  saved: Connection[],
  url: string,
  { agent, goal }: Joining,
): Promise<Connection | undefined> {
  const connection = saved.find((one) => one.agent === agent && one.url === url);
  if (!connection) return undefined;
  try {
    await createClient({ ...connection, retries: 2 }).call("caller.get", {});
    return { ...connection, goal };
  } catch (error) {
    if (isLoopgateError(error, "unauthenticated")) return undefined;
    throw error;
  }
}

/** Registers the agent and returns its token. Taking over an existing agent cuts off its other copies, so it is asked for. */
export async function register(owner: Client, { agent, goal }: Joining, rotate: boolean): Promise<string> {
  try {
    const { token } = await owner.call("agent.register", { id: agent, goals: [goal] });
    // A reply that was lost and replayed has no secret in it.
    if (token) return token;
  } catch (error) {
    if (!isLoopgateError(error, "already_exists")) throw error;
    if (!rotate) {
      throw usageError(
        `The agent ${agent} exists. Choose another name with --agent, or take it over with --rotate, which ends its old token.`,
      );
    }
  }
  const { token } = await owner.call("token.rotate", { agent });
  await joinGoal(owner, agent, goal);
  if (!token) throw new Error(`The new token of ${agent} was lost on the way. Run this again with --rotate.`);
  return token;
}

export async function joinGoal(owner: Client, agent: string, goal: string): Promise<void> {
  await owner.call("member.set", { goal, agent, role: "member" });
}

/** Ends the token, unless it is ended already. With the service down, the undo goes on and says what is left. */
export async function revoke(cli: Cli, connection: Connection): Promise<void> {
  try {
    await createClient({ ...connection, retries: 1 }).call("token.revoke", { agent: connection.agent });
  } catch (error) {
    if (isLoopgateError(error, "unauthenticated")) return;
    cli.warn(`The token could not be revoked. Later, run: loopgate token revoke --agent ${connection.agent}`);
  }
}
