import type { Module } from "../service/module.ts";

export function consoleModule(): Module {
  return {};
}
