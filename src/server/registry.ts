import type { z } from "zod";
import { chatOperations } from "../chat/operations.ts";
import { agentOperations } from "../core/operations/agent.ts";
import { eventOperations } from "../core/operations/event.ts";
import { gateOperations } from "../core/operations/gate.ts";
import { goalOperations } from "../core/operations/goal.ts";
import { leaseOperations } from "../core/operations/lease.ts";
import { memberOperations } from "../core/operations/member.ts";
import { noteOperations } from "../core/operations/note.ts";
import type { Operation } from "../core/operations/operation.ts";
import { packetOperations } from "../core/operations/packet.ts";
import { personOperations } from "../core/operations/person.ts";
import { quotaOperations } from "../core/operations/quota.ts";
import { supervisionOperations } from "../core/operations/supervision.ts";
import { todoOperations } from "../core/operations/todo.ts";
import { todoReadOperations } from "../core/operations/todo-reads.ts";
import { tokenOperations } from "../core/operations/token.ts";
import { turnOperations } from "../core/operations/turn.ts";
import { kanbanOperations } from "../features/kanban/operations.ts";
import { lanesOperations } from "../features/lanes/operations/index.ts";
import { loopxOperations } from "../features/loopx/operations.ts";
import { consoleOperations } from "./console/sign-in-link.ts";

export const operations = [
  ...personOperations,
  ...agentOperations,
  ...tokenOperations,
  ...goalOperations,
  ...memberOperations,
  ...noteOperations,
  ...todoOperations,
  ...todoReadOperations,
  ...leaseOperations,
  ...turnOperations,
  ...supervisionOperations,
  ...quotaOperations,
  ...gateOperations,
  ...packetOperations,
  ...eventOperations,
  ...consoleOperations,
  ...chatOperations,
  ...kanbanOperations,
  ...lanesOperations,
  ...loopxOperations,
] as const;

export type OperationName = (typeof operations)[number]["name"];
type Named<Name extends OperationName> = Extract<(typeof operations)[number], { name: Name }>;
export type InputOf<Name extends OperationName> = z.input<Named<Name>["input"]>;
export type OutputOf<Name extends OperationName> = z.output<Named<Name>["output"]>;

export const operationsByName: ReadonlyMap<string, Operation> = new Map(operations.map((entry) => [entry.name, entry]));
