import { createHash } from "node:crypto";
import { resolve } from "node:path";
import type { Client } from "../../../client/client.ts";
import { isLoopgateError, messageOf } from "../../../client/errors.ts";
import type { Cli } from "../../cli/command.ts";
import { commitStamp, type Stamp } from "../../git/stamp.ts";
import { performs, simpleCommands } from "../shell-words.ts";
import { lastAuthority, rememberAuthority } from "./authority.ts";
import type { HookInput } from "./dialects.ts";

/** Guarded where no goal's authority has ever been seen, as in a teammate's clone of committed hooks. */
const USUAL_AUTHORITY = ["git push", "npm publish"];
const MOVES_HEAD = ["commit", "merge", "rebase", "reset", "checkout", "switch", "pull", "cherry-pick", "revert", "am"]
  .map((verb) => `git ${verb}`)
  .concat("npm version");
const MAX_COMMAND_LENGTH = 200_000;

/** Why a shell command may not run, or null if it may. A guarded command that passes has used up its grant. */
export async function reasonToDeny(cli: Cli, input: HookInput, signal: AbortSignal): Promise<string | null> {
  const given = input.tool_input?.command ?? input.command;
  const line = Array.isArray(given) ? given.join(" ") : given;
  if (typeof line !== "string") return "Loopgate's hook was given no command to check.";
  if (line.length > MAX_COMMAND_LENGTH)
    return `Loopgate checks commands of up to ${MAX_COMMAND_LENGTH} characters. Split this one.`;

  const commands = simpleCommands(line);
  const { authority, failure } = await readAuthority(cli, signal);
  const guarded = commands.flatMap((words) => {
    const action = authority.toSorted((a, b) => b.length - a.length).find((one) => performs(words, one));
    return action ? [{ words, action }] : [];
  });
  const [first] = guarded;
  if (!first) return null;
  const { action } = first;
  if (failure) return `"${action}" needs a grant, and Loopgate could not check for one: ${failure}`;
  const others = commands.filter((words) => words !== first.words);
  if (guarded.length > 1 || others.some((words) => MOVES_HEAD.some((move) => performs(words, move)))) {
    return `"${action}" needs a grant for one revision. Commit first, then run it as a command of its own.`;
  }

  const subject =
    (await commitStamp(folderOf(resolve(cli.cwd, input.cwd ?? ""), commands, first.words))) ??
    commandStamp(first.words);
  if (await useGrant(cli.client("agent"), await cli.goal("agent"), action, subject, signal)) return null;
  const ask = JSON.stringify({ question: `May I run ${action}?`, action, subject });
  return `"${action}" needs a person's approval. Call gate_ask with ${ask} and a context that says why. Once it is approved, run the command again; do not call grant_use yourself.`;
}

async function readAuthority(
  cli: Cli,
  signal: AbortSignal,
): Promise<{ authority: readonly string[]; failure?: string }> {
  let last: readonly string[] | null = null;
  try {
    const client = cli.client("agent");
    const id = await cli.goal("agent");
    last = lastAuthority(cli.env, client.url, id);
    const { goal } = await client.call(
      "goal.get",
      { goal: id },
      { retries: 0, signal: AbortSignal.any([signal, AbortSignal.timeout(4000)]) },
    );
    last = goal.authority;
    rememberAuthority(cli.env, client.url, goal);
    return { authority: goal.authority };
  } catch (error) {
    return { authority: last ?? USUAL_AUTHORITY, failure: messageOf(error) };
  }
}

/** Where the guarded command runs, after any `cd` before it and git's own `-C`. */
function folderOf(start: string, commands: string[][], guarded: string[]): string {
  const moves = commands
    .slice(0, commands.indexOf(guarded))
    .flatMap(([program, folder]) => (program === "cd" && folder ? [folder] : []));
  return resolve(start, ...moves, ...guarded.filter((_, at) => guarded[at - 1] === "-C"));
}

/** Outside git there is no revision, so the approval is for these exact words. */
function commandStamp(words: string[]): Stamp {
  return { ref: "command", revision: createHash("sha256").update(JSON.stringify(words)).digest("hex").slice(0, 16) };
}

async function useGrant(
  client: Client,
  goal: string,
  action: string,
  subject: Stamp,
  signal: AbortSignal,
): Promise<boolean> {
  let cursor: string | undefined;
  do {
    const page = await client.call("gate.list", { goal, status: "answered", limit: 200, cursor }, { signal });
    for (const gate of page.gates) {
      // The ref is the asker's name for the checkout; the commit is what the person approved.
      const sameCommit =
        gate.subject && gate.subject.revision.length >= 7 && subject.revision.startsWith(gate.subject.revision);
      if (!gate.subject || !sameCommit || !gate.grant || gate.grant.used_at || gate.action !== action) continue;
      try {
        await client.call("grant.use", { goal, gate: gate.id, action: gate.action, subject: gate.subject }, { signal });
        return true;
      } catch (error) {
        if (!isLoopgateError(error, "grant_used", "grant_stale", "not_granted", "forbidden")) throw error;
      }
    }
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return false;
}
