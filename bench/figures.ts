export interface Figure {
  what: string;
  measured: string;
  against: string;
  result: string;
  target: string;
  met: boolean | null;
}

function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.round((values.length - 1) * share)] ?? Number.NaN;
}

export const median = (values: readonly number[]) => quantile(values, 0.5);

/** The median, with the middle half of the values. */
export function spread(values: readonly number[], unit: string): string {
  const shown = (share: number) => Number(quantile(values, share).toPrecision(3));
  return `${shown(0.5)}${unit} (${shown(0.25)} to ${shown(0.75)})`;
}

/** The times of a call in a large or old goal, against those in a small or young one. */
export function withinRatio(what: string, large: readonly number[] = [], small: readonly number[] = []): Figure {
  const ratio = median(large) / median(small);
  const times = { measured: spread(large, " ms"), against: spread(small, " ms") };
  return { what, ...times, result: `${ratio.toFixed(2)}×`, target: "within 1.5×", met: ratio <= 1.5 };
}

export async function timed<Value>(times: number[], work: () => Promise<Value>): Promise<Value> {
  const start = performance.now();
  const value = await work();
  times.push(performance.now() - start);
  return value;
}

/** The longest that one of a run of calls took while `work` ran. */
export async function longestWait(call: () => Promise<unknown>, work: () => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  const working = { still: true };
  const done = work().finally(() => (working.still = false));
  while (working.still) await timed(times, call);
  await done;
  return times.reduce((most, time) => Math.max(most, time), 0);
}

export function neverStalls(what: string, longest: number): Figure {
  return {
    what,
    measured: `${longest.toFixed(0)} ms`,
    against: "",
    result: "",
    target: "within 100 ms",
    met: longest <= 100,
  };
}

export function row({ what, measured, against, result, target, met }: Figure): string {
  return `| ${[what, measured, against, result, met === null ? target : `${target}: ${met ? "met" : "**missed**"}`].join(" | ")} |`;
}
