import postgres from "postgres";
import { describe, expect, onTestFinished, test } from "vitest";
import { readMigrations } from "../../../src/core/store/database/migrate.ts";
import { freshDatabase, hasPostgres, hasRedis, shiftClock } from "../../support/database.ts";
import { caller, post } from "../../support/http.ts";
import { spawnService } from "../../support/process.ts";
import { freePort, startPostgres } from "../../support/servers.ts";

async function spawnForTest(env, args) {
  const service = await spawnService(env, args);
  onTestFinished(() => service.stop("SIGKILL"));
  return { ...service, admin: caller(service.url, service.adminToken) };
}

async function databaseForTest(mode) {
  const fresh = await freshDatabase(mode);
  onTestFinished(fresh.drop);
  return fresh;
}

/** What a process that refuses to start prints, which must be one line. */
const refusal = (env, args) =>
  spawnService(env, args).then(
    (service) => service.stop().then(() => "It started."),
    (error) =>
      /^The service exited with code [1-9]:\n([^\n]+)\n$/.exec(error.message)?.[1] ??
      `Not one line: ${JSON.stringify(error.message)}`.toUpperCase(),
  );

test("embedded: a second process is refused, and what was acknowledged outlives SIGKILL", async () => {
  const { env } = await databaseForTest("embedded");
  const first = await spawnForTest(env);
  expect(await refusal(env)).toMatch(/Another Loopgate process is using/);
  await first.admin("goal.create", { id: "ship", objective: "Ship" });
  await first.stop("SIGKILL");

  const second = await spawnForTest(env);
  expect((await second.admin("goal.get", { goal: "ship" })).goal.objective).toBe("Ship");
  expect(await second.stop("SIGTERM")).toBe(0);
});

test("a wrong setting, or a database that is not there, stops start-up with one line that names it", async () => {
  const { env } = await databaseForTest();
  expect(await refusal({ ...env, LOOPGATE_RATE_LIMIT: "many" })).toMatch(/LOOPGATE_RATE_LIMIT is "many"/);
  const line = await refusal({
    ...env,
    DATABASE_URL: `postgres://owner:hunter2@127.0.0.1:${await freePort()}/loopgate`,
  });
  expect(line).toMatch(/Cannot use the database at DATABASE_URL/);
  expect(line).not.toMatch(/hunter2/i);
});

test.skipIf(!hasRedis)(
  "on SIGTERM a call in flight is finished, a waiter is answered, and service and worker exit with 0",
  async () => {
    const { env } = await databaseForTest("redis");
    const [service, worker] = await Promise.all([spawnForTest(env), spawnForTest(env, ["worker"])]);
    const goal = "ship";
    await service.admin("goal.create", { id: goal, objective: "Ship" });
    const { gate } = await service.admin("gate.ask", { goal, question: "Go?" });
    const waiter = service.admin("gate.get", { goal, gate: gate.id, wait_seconds: 60 });

    const sql = postgres(env.DATABASE_URL);
    onTestFinished(() => sql.end({ timeout: 0 }));
    const holder = await sql.reserve();
    await holder.unsafe("begin; select from goal for update");
    const inFlight = service.admin("todo.add", { goal, title: "In flight" });
    await expect
      .poll(() => sql`select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`)
      .not.toHaveLength(0);
    const exit = service.stop("SIGTERM");
    expect((await waiter).gate.status).toBe("open");
    await holder`rollback`;

    expect((await inFlight).todo.title).toBe("In flight");
    expect(await exit).toBe(0);
    expect(await worker.stop("SIGTERM")).toBe(0);
  },
);

describe.skipIf(!hasPostgres)("on a new Postgres", () => {
  test("services that start together migrate once, answer 503 while it is away, and recover without a restart", async () => {
    const server = await startPostgres();
    onTestFinished(server.remove);
    const env = { ...(await databaseForTest("postgres")).env, DATABASE_URL: server.url };
    const [service, other] = await Promise.all([spawnForTest(env), spawnForTest(env)]);
    const sql = postgres(server.url);
    expect(await sql`select from _prisma_migrations`.finally(() => sql.end())).toHaveLength(readMigrations().length);

    const goal = "ship";
    const { url, admin, adminToken } = service;
    await admin("goal.create", { id: goal, objective: "Ship" });
    const { token } = await admin("agent.register", { id: "builder", goals: [goal] });
    const { gate } = await admin("gate.ask", { goal, question: "Go?", deadline_seconds: 3_600 });
    const status = async (path) => (await fetch(url + path)).status;

    await server.stop();
    for (const [who, operation, body] of [
      [token, "turn.begin", { goal }],
      [adminToken, "todo.add", { goal, title: "Lost" }],
      [adminToken, "goal.list", {}],
    ]) {
      expect(await post(url, who, operation, body)).toMatchObject({
        status: 503,
        body: { error: { code: "unavailable" } },
      });
    }
    expect([await status("/healthz"), await status("/readyz")]).toEqual([200, 503]);
    const metrics = await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${adminToken}` } });
    expect(await metrics.text()).toContain("loopgate_database_up 0");
    expect(await other.stop("SIGTERM")).toBe(0);

    await server.start();
    await expect.poll(() => status("/readyz")).toBe(200);
    expect((await admin("todo.list", { goal })).todos).toEqual([]);
    // Only a job can record this, as nothing else touches the goal.
    const after = postgres(server.url, { onnotice: () => {} });
    onTestFinished(() => after.end({ timeout: 0 }));
    await shiftClock(after, 3_601);
    await expect.poll(() => after`select status from gate where id = ${gate.id}`).toEqual([{ status: "expired" }]);
    expect(service.output()).not.toContain(token);
  });
});
