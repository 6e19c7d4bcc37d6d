import type { Module } from "../service/module.ts";

export function agentApiModule(): Module {
  return {};
}
