import type { CommandHelp } from "../agent/cli/command.ts";

/** The part of JSON Schema that the registry's declarations produce. */
export interface Schema {
  type?: string | string[];
  description?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  additionalProperties?: Schema | boolean;
  anyOf?: Schema[];
  enum?: unknown[];
  default?: unknown;
  [keyword: string]: unknown;
}

export interface OperationEntry {
  name: string;
  summary: string;
  callers: readonly string[];
  input: Schema;
}

export interface CommandEntry extends CommandHelp {
  /** Its words joined by dots, which is also its file's name. */
  name: string;
}

/** All that the CLI needs to know of the registry, written by the build so that no call loads zod or server code. */
export interface Manifest {
  version: string;
  operations: OperationEntry[];
  commands: CommandEntry[];
}
