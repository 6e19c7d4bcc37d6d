/** Sliding-window rate limits. */
export function createLimits(now: () => number) {
  const windows = new Map<string, number[]>();
  /** Counts one call and returns 0, or returns the whole seconds to wait. */
  return function wait(key: string, most: number, seconds: number): number {
    const at = now();
    const recent = (windows.get(key) ?? []).filter((time) => time > at - seconds * 1000);
    windows.set(key, recent);
    if (recent.length >= most) return Math.max(1, Math.ceil(((recent[0] ?? at) + seconds * 1000 - at) / 1000));
    recent.push(at);
    return 0;
  };
}
