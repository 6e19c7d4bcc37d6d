/** How a part outside the core joins the service. `server/registry.ts` lists them all. */

import type { FastifyInstance, FastifyRequest } from "fastify";
import type { Draft } from "../kernel/draft.ts";
import type { HeldTurn } from "../kernel/lease.ts";
import type { Sql } from "../store/sql.ts";
import type { Reaction } from "../store/transaction.ts";
import type { LaneService } from "./lane-service.ts";
import type { Projector } from "./projector.ts";
import type { Job } from "./queue/job.ts";

/** Which of the service's two jobs this process does. */
export interface Duties {
  http: boolean;
  worker: boolean;
}

/** A call that has been answered. */
export interface Observed {
  operation: string;
  /** `ok`, or the error's code. */
  code: string;
  reply: object | null;
  seconds: number;
}

/** What a feature adds to one running service. A feature with chat commands gives `ChatFeatureParts`. */
export interface FeatureParts {
  reactions?: readonly Reaction[];
  projectors?: readonly Projector[];
  jobs?: readonly Job[];
  /** Gets a Fastify scope of its own, in which every body arrives as a Buffer. */
  routes?(app: FastifyInstance): void | Promise<void>;
  /** Its lines in `loopgate doctor`. */
  checks?(): Promise<Check[]>;
  /** Runs once the service listens. */
  start?(duties: Duties): void | Promise<void>;
  stop?(): void | Promise<void>;
  observe?(call: Observed): void;
  /** More fields for a brief, cut to size with the rest. It runs on every turn's path, on that transaction's connection. */
  addToBrief?(sql: Sql, state: Draft, hold: HeldTurn): Promise<{ instructions?: string; [field: string]: unknown }>;
  addToPacket?(sql: Sql, state: Draft): Promise<{ fields: object; markdown: string }>;
  /** Given by the lanes feature alone. Others look it up with `lanesOf`. */
  laneService?: LaneService;
}

export interface Check {
  name: string;
  status: "ok" | "warning" | "failed";
  detail: string;
  fix: string | null;
}

export const passed = (name: string, detail: string): Check => ({ name, status: "ok", detail, fix: null });

export function warning(name: string, detail: string, fix: string | null): Check {
  return { name, status: "warning", detail, fix };
}

export function bearerToken(request: FastifyRequest): string | undefined {
  return /^\s*bearer\s+(\S+)\s*$/i.exec(request.headers.authorization ?? "")?.[1];
}
