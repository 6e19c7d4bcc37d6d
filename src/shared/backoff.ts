/** A wait that starts at `first` and doubles with each failure before it, up to `longest`. Any unit will do. */
export function backoff(earlierFailures: number, first: number, longest: number): number {
  return Math.min(longest, first * 2 ** Math.max(0, earlierFailures));
}

/** Shortens a wait by up to a quarter, so that callers who failed together do not all come back together. */
export function jittered(wait: number): number {
  return wait * (0.75 + Math.random() / 4);
}
