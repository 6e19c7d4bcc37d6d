/** Connections per process. With the two for LISTEN, a process holds at most 20. */
export const POOL = { commands: 10, reads: 5, jobs: 3 };

/** Past any of these a call fails as unavailable, rather than hanging on a database that is away or stuck. */
export const CONNECT_MS = 3_000;
export const LOCK_MS = 5_000;
export const POOL_WAIT_MS = 15_000;
export const QUERY_MS = 30_000;

/** A frozen process must not keep a goal's row locked for ever. */
export const IDLE_TRANSACTION_MS = 30_000;
