/**
 * - `wait`: rate limited or briefly refused; the call had no effect.
 * - `unknown`: a timeout or a server error; the call may have worked.
 * - `channel`: nothing reaches this channel until someone fixes it.
 * - `app`: nothing reaches the platform until someone fixes it.
 * - `card`: the content was refused; a plainer card may pass.
 * - `gone`: the message can no longer be edited.
 */
export type FailureKind = "wait" | "unknown" | "channel" | "app" | "card" | "gone";

interface Details {
  /** What a person should do about it. */
  fix?: string;
  /** The platform's own figure. */
  retryAfterSeconds?: number;
}

export class ChatFailure extends Error {
  readonly kind: FailureKind;
  /** The platform's name or number for the error. */
  readonly code: string;
  readonly fix: string | undefined;
  readonly retryAfterSeconds: number | undefined;

  constructor(kind: FailureKind, code: string, message: string, details: Details = {}) {
    super(message);
    this.name = "ChatFailure";
    this.kind = kind;
    this.code = code;
    this.fix = details.fix;
    this.retryAfterSeconds = details.retryAfterSeconds;
  }
}

export const failedAs = (error: unknown, ...kinds: FailureKind[]): error is ChatFailure =>
  error instanceof ChatFailure && kinds.includes(error.kind);
