import { type Logger, pino } from "pino";
import type { Settings } from "./settings/index.ts";

/** Errors from drivers and SDKs carry their query's parameters or their request's headers, so only these fields are kept. */
function plainError(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) };
  return { type: error.name, code: (error as NodeJS.ErrnoException).code, message: error.message, stack: error.stack };
}

/** JSON lines on stderr, which leaves stdout to the lines meant for a person. */
export function createLog({ logLevel }: Settings): Logger {
  return pino({ level: logLevel, serializers: { err: plainError, error: plainError } }, process.stderr);
}
