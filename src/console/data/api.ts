import type { InputOf, OperationName, OutputOf } from "../../server/registry.ts";
import { signal } from "./signal.ts";

export type { InputOf, OperationName, OutputOf };
export type Goal = OutputOf<"goal.get">["goal"];
export type Todo = OutputOf<"todo.get">["todo"];
export type Gate = OutputOf<"gate.get">["gate"];
export type Evidence = OutputOf<"todo.get">["evidence"][number];

export const CONSOLE_HEADER = { "x-loopgate-console": "1" };
const TIMEOUT_MS = 40_000;

export const signedOut = signal(false);
/** The goals that have just changed; null if any may have. */
export const changes = signal<readonly string[] | null>(null);

export class Failure extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export async function post<Reply>(path: string, body: object, headers = {}): Promise<Reply> {
  const unreachable = (): never => {
    throw new Failure("unreachable", "");
  };
  const response = await fetch(`console/${path}`, {
    method: "POST",
    headers: { ...CONSOLE_HEADER, "content-type": "application/json", ...headers },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(unreachable);
  const reply = (await response.json().catch(unreachable)) as Reply & { error?: { code: string; message: string } };
  if (response.ok) return reply;
  if (response.status === 401) signedOut.set(true);
  throw reply.error ? new Failure(reply.error.code, reply.error.message) : unreachable();
}

export function read<Name extends OperationName>(name: Name, input: InputOf<Name>): Promise<OutputOf<Name>> {
  return post(`call/${name}`, input);
}

/** The last change, if its reply was lost. Pressing the button again repeats its key, so it happens once. */
let unanswered: { request: string; key: string } | undefined;

export async function act<Name extends OperationName>(name: Name, input: InputOf<Name>): Promise<OutputOf<Name>> {
  const request = JSON.stringify([name, input]);
  const key = unanswered?.request === request ? unanswered.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered = undefined;
  try {
    const reply = await post<OutputOf<Name>>(`call/${name}`, input, { "idempotency-key": key });
    changes.set(null);
    return reply;
  } catch (error) {
    if (error instanceof Failure && ["unreachable", "unavailable"].includes(error.code)) unanswered = { request, key };
    throw error;
  }
}
