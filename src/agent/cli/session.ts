import { type Client, createClient } from "../../client/client.ts";
import { isLoopgateError, LoopgateError } from "../../shared/errors.ts";
import type { Manifest, OperationEntry } from "../../shared/manifest.ts";
import { requires } from "../../shared/manifest-schema.ts";
import { onlyGoal } from "../../shared/only-goal.ts";
import type { Cli, Terminal } from "./command.ts";
import { usageError } from "./exit.ts";
import { identify, type Role, setting, type Wanted } from "./identity.ts";
import { forgetTurn, recall, remember } from "./memory.ts";

export interface SessionOptions extends Omit<Wanted, "role"> {
  operation: OperationEntry | undefined;
  /** `--goal`. */
  goal: string | undefined;
  idempotencyKey: string | undefined;
}

function roleFor(operation: OperationEntry | undefined): Role {
  return !operation || (operation.callers.includes("admin") && !operation.cli?.neverAsAdmin) ? "member" : "agent";
}

/** One command's way to the service: who calls, and what is filled in for them. */
export function openSession(
  terminal: Terminal,
  manifest: Manifest,
  options: SessionOptions,
): Pick<Cli, "identity" | "client" | "goal" | "call"> {
  const identity = (role = roleFor(options.operation)) => identify(terminal, { ...options, role });
  const client = (role?: Role) => {
    const { url, token } = identity(role);
    return createClient({ url, token, retries: 2 });
  };

  async function goal(role?: Role): Promise<string> {
    const who = identity(role);
    const memory = recall(terminal, who);
    // A look at another goal does not move a connected folder; a turn in one does.
    const current = memory.turn ? memory.goal : (who.connection?.goal ?? memory.goal);
    const named = options.goal ?? setting(terminal.env, "LOOPGATE_GOAL") ?? current;
    return (named ?? (await soleGoal(client(role)))).trim().toLowerCase();
  }

  async function call(name: string, given: Record<string, unknown>): Promise<Record<string, unknown>> {
    const operation = manifest.operations.find((entry) => entry.name === name);
    if (!operation) throw usageError(`There is no operation ${name}.`);
    const role = roleFor(operation);
    const who = identity(role);
    if (options.agent && !who.connection) await requireCaller(client(role), options.agent);

    const body = { ...given };
    const { withoutGoal, goalField = "goal", endsTurn } = operation.cli ?? {};
    if (withoutGoal && !body.goal) throw usageError(withoutGoal);
    if (requires(operation.input, "goal")) body.goal ??= await goal(role);
    const named = body[goalField];
    const goalId = typeof named === "string" ? named.trim().toLowerCase() : undefined;
    const memory = recall(terminal, who);
    fillTurn(operation, body, (memory.goal ?? goalId) === goalId ? memory : {});

    try {
      const reply = (await client(role).send(name, body, { idempotencyKey: options.idempotencyKey })) as typeof body;
      if (goalId) remember(terminal, who, goalId, reply);
      if (goalId && endsTurn) forgetTurn(terminal, who, goalId);
      return reply;
    } catch (error) {
      if (!isLoopgateError(error, "forbidden") || !who.connection) throw error;
      const hint = `This folder acts as the agent ${who.connection.agent}; a person sets their own LOOPGATE_TOKEN.`;
      throw new LoopgateError(error.code, `${error.message} ${hint}`, error.status);
    }
  }

  return { identity, client, goal, call };
}

/** Only a holder's calls and `todo get` assume the todo: `todo claim` means the next one, and `todo cancel` is final. */
function fillTurn(
  { input, defaultsToHeld }: OperationEntry,
  body: Record<string, unknown>,
  memory: ReturnType<typeof recall>,
): void {
  const byFence = requires(input, "fence");
  if (byFence || defaultsToHeld === "todo") body.todo ??= memory.todo;
  if (byFence && body.todo === memory.todo) body.fence ??= memory.fence;
  if (requires(input, "turn") || defaultsToHeld === "turn") body.turn ??= memory.turn;
  const missing = ["fence", "turn"].find((field) => requires(input, field) && body[field] === undefined);
  if (missing) {
    throw usageError(
      `No such turn is remembered in this folder. Begin one with \`loopgate turn begin\`, or pass --${missing}.`,
    );
  }
}

export async function soleGoal(client: Client): Promise<string> {
  return onlyGoal((await client.call("goal.list", {})).goals, "--goal or LOOPGATE_GOAL");
}

async function requireCaller(client: Client, agent: string): Promise<void> {
  const { caller } = await client.call("caller.get", {});
  if (caller.id !== agent.trim().toLowerCase()) {
    throw usageError(`--agent-id is ${agent}, but LOOPGATE_TOKEN belongs to ${caller.id}. Use that agent's token.`);
  }
}
