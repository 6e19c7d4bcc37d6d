/** Every feature, and so every operation. The routes, the CLI, MCP, the client's types and the reference all come from here. */
import type { z } from "zod";
import { chat } from "../chat/index.ts";
import { coreOperations } from "../core/operations/index.ts";
import type { Operation } from "../core/operations/operation.ts";
import { backup } from "../features/backup/index.ts";
import { explore } from "../features/explore/index.ts";
import { github } from "../features/github/index.ts";
import { kanban } from "../features/kanban/index.ts";
import { landing } from "../features/landing/index.ts";
import { lanes } from "../features/lanes/index.ts";
import { lessons } from "../features/lessons/index.ts";
import { loopx } from "../features/loopx/index.ts";
import { trajectory } from "../features/trajectory/index.ts";
import { wake } from "../features/wake/index.ts";
import { webConsole } from "./console/index.ts";
import { doctor } from "./doctor.ts";
import { agentApi } from "./http/agent-api.ts";
import { metrics } from "./metrics.ts";

/** They are attached and started, and their reactions run, in this order. */
export const FEATURES = [
  wake,
  chat,
  kanban,
  lanes,
  landing,
  github,
  explore,
  lessons,
  trajectory,
  loopx,
  backup,
  webConsole,
  agentApi,
  metrics,
  doctor,
] as const;

type Declared = (typeof coreOperations)[number] | (typeof FEATURES)[number]["operations"][number];
type Named<Name extends OperationName> = Extract<Declared, { name: Name }>;

export type { EventType } from "../core/kernel/records.ts";
export type OperationName = Declared["name"];
export type InputOf<Name extends OperationName> = z.input<Named<Name>["input"]>;
export type OutputOf<Name extends OperationName> = z.output<Named<Name>["output"]>;

export const operations: readonly Operation[] = [
  ...coreOperations,
  ...FEATURES.flatMap((feature): readonly Operation[] => feature.operations),
];

export const operationsByName: ReadonlyMap<string, Operation> = new Map(operations.map((entry) => [entry.name, entry]));
