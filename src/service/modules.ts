import { agentApiModule } from "../api/agent-api.ts";
import { kanbanModule } from "../chat/lark/base/module.ts";
import { chatModule } from "../chat/module.ts";
import { lanesModule } from "../lanes/module.ts";
import { operatorModule } from "../operator/module.ts";
import { wakeModule } from "../wake/module.ts";
import { consoleModule } from "../web/module.ts";
import type { Module } from "./module.ts";
import type { Service } from "./service.ts";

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
