import type { FastifyInstance } from "fastify";
import type { Draft } from "../kernel/draft.ts";
import type { Hold } from "../kernel/lease.ts";
import type { Sql } from "../store/sql.ts";
import type { Reaction } from "../store/transaction.ts";
import type { Projector } from "./projector.ts";
import type { Job } from "./queue/job.ts";

export interface Observed {
  operation: string;
  /** `ok`, or the error's code. */
  code: string;
  reply: object | null;
  seconds: number;
}

/** How a part outside the core joins the service. Its operations are listed in the registry. */
export interface Module {
  reactions?: readonly Reaction[];
  projectors?: readonly Projector[];
  jobs?: readonly Job[];
  /** Gets a Fastify scope of its own, in which every body arrives as a Buffer. */
  routes?(app: FastifyInstance): void | Promise<void>;
  /** Runs once the service listens. `http` is false in a process that only runs jobs. */
  start?(roles: { http: boolean; worker: boolean }): void | Promise<void>;
  stop?(): void | Promise<void>;
  observe?(call: Observed): void;
  /** More fields for a brief, cut to size with the rest. It runs on every turn's path, on that transaction's connection. */
  addToBrief?(sql: Sql, state: Draft, hold: Hold): Promise<{ instructions?: string; [field: string]: unknown }>;
  addToPacket?(sql: Sql, state: Draft): Promise<{ fields: object; markdown: string }>;
}
