import { chatModule } from "../chat/index.ts";
import type { Module } from "../core/runtime/feature.ts";
import type { Service } from "../core/runtime/service.ts";
import { operatorModule } from "../features/backup/index.ts";
import { kanbanModule } from "../features/kanban/index.ts";
import { lanesModule } from "../features/lanes/index.ts";
import { wakeModule } from "../features/wake/index.ts";
import { consoleModule } from "./console/index.ts";
import { agentApiModule } from "./http/index.ts";

/** Made and started in this order. */
export const MODULES: readonly ((service: Service) => Module | Promise<Module>)[] = [
  wakeModule,
  chatModule,
  kanbanModule,
  lanesModule,
  consoleModule,
  agentApiModule,
  operatorModule,
];
