/** Codes that any operation can give. The rules add their own, such as `lease_lost`, and new ones may appear. */
export type ErrorCode =
  | "unauthenticated"
  | "invalid_input"
  | "not_found"
  | "forbidden"
  | "already_exists"
  | "idempotency_conflict"
  | "too_large"
  | "rate_limited"
  | "unavailable"
  | (string & {});

/** A call that the service refused, or that never reached it (`unavailable`, with status 0). */
export class LoopgateError extends Error {
  override readonly name = "LoopgateError";
  readonly code: ErrorCode;
  readonly status: number;

  constructor(code: ErrorCode, message: string, status: number, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.status = status;
  }

  /** Whether the same call may succeed later with nothing changed. */
  get retryable(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** Goes by name, not `instanceof`: the CLI's bundle and the package each hold a copy of the class. */
export function isLoopgateError(error: unknown, ...codes: ErrorCode[]): error is LoopgateError {
  if (!(error instanceof Error) || error.name !== "LoopgateError") return false;
  return codes.length === 0 || codes.includes((error as LoopgateError).code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Something that the operator must put right before Loopgate can start. Its message is one line, shown with no stack. */
export class StartupError extends Error {
  override name = "StartupError";
}
