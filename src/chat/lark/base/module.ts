import type { Module } from "../../../service/module.ts";

export function kanbanModule(): Module {
  return {};
}
