import type { Cli } from "./command.ts";
import { usageError } from "./exit.ts";
import { readInput } from "./text-file.ts";

/** A lane's id has no dot or slash, so anything with one is a file. */
function isFileName(name: string): boolean {
  return name === "-" || /[./\\]/.test(name);
}

/** The flags' body, with the lane that the first argument names: by its id, or as a file. */
export async function laneBody(cli: Cli, name: string | undefined): Promise<Record<string, unknown>> {
  const body = await cli.input();
  if (name === undefined) return body;
  if (body.lane !== undefined || body.yaml !== undefined)
    throw usageError("Name the lane once: as an argument or with a flag.");
  return { ...body, ...(isFileName(name) ? { yaml: await readInput(cli, name) } : { lane: name }) };
}

/** For a call that also works with no goal: the goal in use, if there is one. */
export async function withAnyGoal(cli: Cli, body: Record<string, unknown>): Promise<Record<string, unknown>> {
  return { ...body, goal: body.goal ?? (await cli.goal().catch(() => undefined)) };
}
