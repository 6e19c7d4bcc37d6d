import { rmSync } from "node:fs";
import type { Terminal } from "./command.ts";
import { folderAndParents, readRecord, recordPath, writeRecord } from "./private-files.ts";

/** What `loopgate connect` saved for one host in one folder. */
export interface Connection {
  host: string;
  agent: string;
  goal: string;
  url: string;
  token: string;
  /** The token was given to `connect`, not made by it, so an undo leaves it valid. */
  handed: boolean;
  /** Each file before (null: absent) and after `connect` changed it, so that an undo can be exact. */
  changed: Record<string, { before: string | null; after: string }>;
}

export function connectionsIn(env: Terminal["env"], folder: string): Connection[] {
  return readRecord<Connection[]>(recordPath(env, "connections", folder)) ?? [];
}

/** Those of the nearest connected folder, at or above this one. */
export function connectionsAround({ env, cwd }: Pick<Terminal, "env" | "cwd">): Connection[] {
  for (const folder of folderAndParents(cwd)) {
    const connections = connectionsIn(env, folder);
    if (connections.length > 0) return connections;
  }
  return [];
}

export function saveConnections(env: Terminal["env"], folder: string, connections: Connection[]): void {
  const path = recordPath(env, "connections", folder);
  if (connections.length > 0) writeRecord(path, connections);
  else rmSync(path, { force: true });
}
