import { Refusal } from "../core/kernel/refusal.ts";
import { invoke } from "../core/operations/invoke.ts";
import { suggestion } from "../core/operations/parse.ts";
import { asRefusal } from "../core/runtime/log.ts";
import type { Runtime } from "../core/runtime/runtime.ts";
import type { Service } from "../core/runtime/service.ts";
import { operationsByName } from "./registry.ts";

export function dispatcher(runtime: Runtime): Service["dispatch"] {
  return async (name, body, caller, options) => {
    const operation = operationsByName.get(name);
    if (!operation) {
      const hint = suggestion(name, [...operationsByName.keys()]) || " /openapi.json lists them.";
      throw new Refusal("not_found", `There is no such operation.${hint}`);
    }
    const started = performance.now();
    const observe = (code: string, reply: object | null) => {
      const call = { operation: name, code, reply, seconds: (performance.now() - started) / 1000 };
      for (const feature of runtime.features) feature.observe?.(call);
    };
    try {
      const reply = await invoke(runtime, operation, body, caller, options);
      observe("ok", reply);
      return reply;
    } catch (error) {
      const refusal = asRefusal(error, options?.log ?? runtime.log);
      observe(refusal.code, null);
      throw refusal;
    }
  };
}
