import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { readSettings } from "../../../src/core/runtime/settings.ts";
import { startService } from "../../../src/server/start.ts";
import { freshDatabase, hasMode, shiftClock } from "../../support/database.ts";
import { fileRoutes, NOTHING, storedIn } from "../../support/files.ts";
import { caller } from "../../support/http.ts";
import { builtCli, spawnService } from "../../support/process.ts";
import { scratchFolder } from "../../support/scratch.ts";

async function setUp(mode) {
  const database = await freshDatabase(mode);
  const running = await spawnService(database.env);
  onTestFinished(() => running.stop().then(database.drop));
  await caller(running.url, running.adminToken)("goal.create", { id: "ship", objective: "Ship it" });
  return running;
}

test.each(["postgres", "embedded"].filter((mode) => hasMode[mode]))(
  "on %s, what a killed service had stored of an upload is never seen, and is gone in an hour",
  async (mode) => {
    const running = await setUp(mode);
    const { outgoing } = fileRoutes(running.url, "ship", { token: running.adminToken }).begin("half.bin");
    // More than the sockets between the two can hold, so the service has stored some of it.
    await new Promise((resolve) => outgoing.write(randomBytes(24 * 1024 ** 2), resolve));
    await running.stop("SIGKILL");

    const service = await startService(readSettings({ ...running.env, LOOPGATE_LOG_LEVEL: "error" }), {
      http: true,
      worker: false,
    });
    try {
      const { sql } = service.database;
      const found = await caller(service.url, running.adminToken)("attachment.find", {
        goal: "ship",
        name: "half.bin",
      });
      expect(found.attachments).toEqual([]);
      expect(await storedIn(sql, "ship")).toMatchObject({ files: 1, charged: 0 });
      await shiftClock(sql, 3601);
      await service.queue().drain();
      expect(await storedIn(sql, "ship")).toEqual(NOTHING);
      expect(await sql`select from attachment_chunk`).toHaveLength(0);
    } finally {
      await service.stop();
    }
  },
);

test("the built CLI takes 25 MiB from a pipe and gives it to one, also to a reader that stops early", async () => {
  const { url, adminToken } = await setUp();
  const cwd = scratchFolder({ data: randomBytes(25 * 1024 ** 2) });
  const env = {
    PATH: process.env.PATH,
    HOME: cwd,
    LOOPGATE_URL: url,
    LOOPGATE_TOKEN: adminToken,
    CLI: await builtCli(),
  };
  const run = (line) => promisify(execFile)("bash", ["-o", "pipefail", "-c", line], { cwd, env });
  const { id } = JSON.parse(
    (await run('cat data | node "$CLI" attachment add - --name data --json')).stdout,
  ).attachment;
  expect((await run('node "$CLI" attachment add data')).stdout).toContain(id);
  await run(`node "$CLI" attachment get ${id} | cmp - data`);
  expect((await run(`node "$CLI" attachment get ${id} | head -c 1 > first`)).stderr).toBe("");
});
