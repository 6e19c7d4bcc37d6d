import { type Check, passed } from "../core/runtime/feature.ts";
import { ChatFailure } from "./failure.ts";

export function failed(name: string, error: unknown, fix = "Try again in a minute."): Check {
  const detail = error instanceof Error ? error.message : String(error);
  return { name, status: "failed", detail, fix: (error instanceof ChatFailure && error.fix) || fix };
}

export function scopesCheck(name: string, missing: string[], fix: string): Check {
  return missing.length === 0 ? passed(name, "All granted.") : failed(name, `Missing: ${missing.join(", ")}.`, fix);
}
