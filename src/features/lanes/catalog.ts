/** The lanes that can be started by name: a goal's own, then those that ship in lanes/. */
import { readdirSync, readFileSync } from "node:fs";
import { Refusal } from "../../core/kernel/refusal.ts";
import type { Sql } from "../../core/store/sql.ts";
import { packagePath } from "../../shared/package-root.ts";
import { choices } from "./file/problem.ts";
import { type Checked, requireLane } from "./file/read.ts";
import { savedLanes } from "./sql.ts";

export const MAX_SAVED_LANES = 20;

export type Listed = Checked & { built_in: boolean };

let shipped: Listed[] | undefined;

function builtInLanes(): Listed[] {
  shipped ??= readdirSync(packagePath("lanes"))
    .filter((name) => name.endsWith(".yaml"))
    .sort()
    .map((name) => ({ ...requireLane(readFileSync(packagePath("lanes", name), "utf8")), built_in: true }));
  return shipped;
}

export async function lanesFor(sql: Sql, goal?: string | null): Promise<Listed[]> {
  const saved = goal ? await savedLanes(sql, goal) : [];
  return [
    ...saved.map(({ yaml }) => ({ ...requireLane(yaml), built_in: false })),
    ...builtInLanes().filter(({ lane }) => !saved.some(({ id }) => id === lane.id)),
  ];
}

export async function laneNamed(sql: Sql, goal: string | null | undefined, name: string): Promise<Listed> {
  const saved = goal ? await savedLanes(sql, goal) : [];
  const own = saved.find(({ id }) => id === name);
  const found = own
    ? { ...requireLane(own.yaml), built_in: false }
    : builtInLanes().find(({ lane }) => lane.id === name);
  if (found) return found;
  const known = [...saved.map(({ id }) => id), ...builtInLanes().map(({ lane }) => lane.id)];
  throw new Refusal("not_found", `lane: there is no lane "${name}".${choices(name, known)}`);
}
