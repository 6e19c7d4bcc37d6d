import type { Module } from "../service/module.ts";

export function chatModule(): Module {
  return {};
}
