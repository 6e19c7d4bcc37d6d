/** What Linux says about a process. Elsewhere these are NaN. */
import { readdirSync, readFileSync, writeFileSync } from "node:fs";

function read(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

export function residentMegabytes(pid: number): number {
  return Number(/VmRSS:\s+(\d+)/.exec(read(`/proc/${pid}/status`))?.[1]) / 1024;
}

/** How far the process's resident memory rises during `work`, at its highest. The kernel keeps the peak, so none is missed. */
export async function addedMegabytes(pid: number, work: () => Promise<unknown>): Promise<number> {
  const before = residentMegabytes(pid);
  // This sets the peak back to the present size.
  if (!Number.isNaN(before)) writeFileSync(`/proc/${pid}/clear_refs`, "5");
  await work();
  return Number(/VmHWM:\s+(\d+)/.exec(read(`/proc/${pid}/status`))?.[1]) / 1024 - before;
}

/** The processor time of all of its threads. */
export function cpuMilliseconds(pid: number): number {
  if (!read(`/proc/${pid}/stat`)) return Number.NaN;
  const nanoseconds = readdirSync(`/proc/${pid}/task`).map(
    (task) => Number.parseInt(read(`/proc/${pid}/task/${task}/schedstat`), 10) || 0,
  );
  return nanoseconds.reduce((sum, part) => sum + part, 0) / 1e6;
}
