import type { Logger } from "pino";
import type { Backend } from "../store/store.ts";
import type { FeatureParts } from "./feature.ts";
import type { Hints } from "./hints.ts";
import type { Settings } from "./settings.ts";

/** What operations and jobs run on. */
export interface Runtime extends Backend {
  settings: Settings;
  log: Logger;
  hints: Hints;
  features: readonly FeatureParts[];
  /** Aborted when the process starts to shut down. */
  stopping: AbortSignal;
  /** With no slash at its end. */
  publicUrl(): string;
}

/** One value per running service, for a feature whose operations, routes and jobs share it. */
export function perRuntime<Value>(create: (runtime: Runtime) => Value): (runtime: Runtime) => Value {
  const values = new WeakMap<Runtime, Value>();
  return (runtime) => {
    if (!values.has(runtime)) values.set(runtime, create(runtime));
    return values.get(runtime) as Value;
  };
}

/** Undefined in a service without the lanes feature. */
export const lanesOf = ({ features }: Runtime) => features.find((parts) => parts.laneService)?.laneService;
