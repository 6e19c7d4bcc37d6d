import type { z } from "zod";
import { agentOperations } from "./agent.ts";
import { chatOperations } from "./chat.ts";
import { consoleOperations } from "./console.ts";
import { eventOperations } from "./event.ts";
import { gateOperations } from "./gate.ts";
import { goalOperations } from "./goal.ts";
import { kanbanOperations } from "./kanban.ts";
import { lanesOperations } from "./lanes.ts";
import { leaseOperations } from "./lease.ts";
import { loopxOperations } from "./loopx.ts";
import { memberOperations } from "./member.ts";
import { noteOperations } from "./note.ts";
import type { Operation } from "./operation.ts";
import { packetOperations } from "./packet.ts";
import { personOperations } from "./person.ts";
import { quotaOperations } from "./quota.ts";
import { supervisionOperations } from "./supervision.ts";
import { todoOperations } from "./todo.ts";
import { todoReadOperations } from "./todo-reads.ts";
import { tokenOperations } from "./token.ts";
import { turnOperations } from "./turn.ts";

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
