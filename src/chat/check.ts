import { ChatFailure } from "./failure.ts";
import type { Check } from "./platform.ts";

export const passed = (name: string, detail: string): Check => ({ name, status: "ok", detail, fix: null });

export function failed(name: string, error: unknown, fix = "Try again in a minute."): Check {
  const detail = error instanceof Error ? error.message : String(error);
  return { name, status: "failed", detail, fix: (error instanceof ChatFailure && error.fix) || fix };
}

export function scopesCheck(name: string, missing: string[], fix: string): Check {
  return missing.length === 0 ? passed(name, "All granted.") : failed(name, `Missing: ${missing.join(", ")}.`, fix);
}

export const warning = (name: string, detail: string, fix: string | null): Check => ({
  name,
  status: "warning",
  detail,
  fix,
});
