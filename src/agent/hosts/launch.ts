/** What the drivers have in common as they start a host, and answer its requests. */
import { messageOf } from "../../shared/errors.ts";
import type { PermissionAnswer } from "./host.ts";

/** Just under the longest time that a JavaScript timer can hold. */
export const LONGEST_WAIT_MS = 24 * 86_400_000;

export const YES: PermissionAnswer = { allow: true };

export function refusalFor(error: unknown): PermissionAnswer {
  return { allow: false, message: `Loopgate could not check this, so it is refused: ${messageOf(error)}` };
}

/** The value of the last such flag, whether it follows the flag or is joined to it by "=". */
export function flagValue(args: readonly string[], flag: string): string | undefined {
  const at = args.findLastIndex((arg) => arg === flag || arg.startsWith(`${flag}=`));
  return args[at] === flag ? args[at + 1] : args[at]?.slice(flag.length + 1);
}
