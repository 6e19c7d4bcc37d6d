import type { Module } from "../service/module.ts";

export function operatorModule(): Module {
  return {};
}
