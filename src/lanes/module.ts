import type { Module } from "../service/module.ts";

export function lanesModule(): Module {
  return {};
}
