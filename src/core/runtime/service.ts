import type { Admit } from "../../server/authenticate.ts";
import type { InputOf, OperationName, OutputOf } from "../../server/registry.ts";
import type { Actor } from "../kernel/model.ts";
import type { CallOptions } from "../operations/invoke.ts";
import type { Queue } from "./queue/start.ts";
import type { Runtime } from "./runtime.ts";

/** A running service, as adapters see it. It is the same object as the operations' `runtime`. */
export interface Service extends Runtime {
  adminToken: string;
  admit: Admit;
  /** Runs an operation as `caller`. It throws only `Refusal`. */
  call<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    caller: Actor,
    options?: CallOptions,
  ): Promise<OutputOf<Name>>;
  /** The same, for a name and a body from outside. */
  dispatch(name: string, body: unknown, caller: Actor, options?: CallOptions): Promise<object>;
  /** Not there until every module has been made. */
  queue(): Queue;
}
