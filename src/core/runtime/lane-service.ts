/** What other features may ask of lanes. They do not import that feature, and must work with less where it is gone. */
import { z } from "zod";
import type { Actor, Todo } from "../kernel/model.ts";
import { Name } from "../operations/inputs/basic.ts";
import type { Sql } from "../store/sql.ts";
import type { Tx } from "../store/transaction.ts";

export const LaneId = Name.describe("The lane's id");
export const InputValue = z.union([z.string(), z.number(), z.array(z.string())]).nullable();
export const GivenInputs = z.record(z.string(), InputValue).nullish().describe("A value for each of the lane's inputs");

export interface RunRequest {
  goal: string;
  lane: string;
  inputs: NonNullable<z.output<typeof GivenInputs>>;
  /** What the run is for. No second run starts while one with this key is under way. */
  key: string;
}

export interface LaneService {
  /** The inputs that a lane declares, by name. It refuses if the goal has no such lane. */
  inputsOf(sql: Sql, goal: string, lane: string): Promise<Readonly<Record<string, { untrusted: boolean }>>>;
  /** Refuses inputs that `start` would refuse, and starts nothing. */
  check(sql: Sql, request: RunRequest): Promise<void>;
  /** The goal must be locked already. Any refusal comes before the first write. */
  start(tx: Tx, request: RunRequest, by: Actor): Promise<void>;
  /** The lane whose run made this todo, if one did, and the revision that the run is about. */
  runOf(sql: Sql, todo: Todo): Promise<{ lane: string; revision: string | undefined } | undefined>;
  /** The open todos of the stages that keep a subject, where that subject's ref is now at this revision. */
  todosAt(sql: Sql, goal: string, revision: string): Promise<{ todo: string; ref: string }[]>;
}
