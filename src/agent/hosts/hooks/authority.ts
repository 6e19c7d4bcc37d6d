import type { Terminal } from "../../cli/command.ts";
import { readRecord, recordPath, writeRecord } from "../../cli/private-files.ts";

// The goal's authority as last seen. With the service down, it tells `git push`, which is denied, from `ls`.

export function lastAuthority(env: Terminal["env"], url: string, goal: string): string[] | null {
  return readRecord<string[]>(recordPath(env, "authority", url, goal));
}

export function rememberAuthority(
  env: Terminal["env"],
  url: string,
  goal: { id: string; authority: readonly string[] },
): void {
  if (JSON.stringify(lastAuthority(env, url, goal.id)) === JSON.stringify(goal.authority)) return;
  writeRecord(recordPath(env, "authority", url, goal.id), goal.authority);
}
