/** Postgres as hosts hand it out: behind a pooler, in a schema, with TLS, with few rights or connections. */
import { execFileSync } from "node:child_process";
import { chmodSync, chownSync, createReadStream, statSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import postgres from "postgres";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { openDatabase } from "../../../src/core/store/database/open.ts";
import { serviceStore } from "../../../src/core/store/store.ts";
import { importData } from "../../../src/features/backup/sql/import.ts";
import { packagePath } from "../../../src/shared/package-root.ts";
import { hasPostgres } from "../../support/database.ts";
import { startRelay } from "../../support/relay.ts";
import { pgbouncerProgram, scratchFolder, startPgBouncer, startPostgres } from "../../support/servers.ts";
import { startTestService } from "../../support/service.ts";
import { takeTurn } from "../../support/story.ts";

let plain, secure, folder, certificate;
let serial = 0;

async function run(url, statements) {
  const sql = postgres(url, { max: 1, onnotice: () => {} });
  return sql.unsafe(statements).finally(() => sql.end());
}

/** A new database and a role that is not its owner. `grants` may name them as $database and $role. */
async function hosted(grants, server = plain) {
  const name = `app${++serial}`;
  await run(server.url, `create database ${name}`);
  const admin = new URL(name, server.url).href;
  await run(admin, `create role ${name} login; ${grants.replaceAll(/\$(role|database)/g, name)}`);
  return { url: admin.replace("//postgres@", `//${name}@`), admin, name };
}
const OWNS = "alter database $database owner to $role";

async function start(url) {
  const world = await startTestService({ env: { DATABASE_URL: url }, worker: true });
  onTestFinished(() => world.stop());
  return world;
}

const refusalOf = (url) =>
  start(url).then(
    () => "it started",
    (error) => `${error.name}: ${error.message}`,
  );

/** A turn, a wait that a job ends, the lists, doctor and an export. Returns the export. */
async function expectWorks(world) {
  const { owner, agent, addTodo, goal } = await world.newGoal();
  const builder = await agent();
  await addTodo();
  await (await takeTurn(builder)).finish("continue");
  for (const list of ["goal", "todo", "turn", "event", "gate", "note", "member"]) await owner(`${list}.list`);
  await takeTurn(builder, { ttl_seconds: 60 });
  await world.shift(61);
  const { prisma } = world.service.database;
  await expect.poll(() => prisma.event.count({ where: { goal, type: "lease.expired" } })).toBe(1);
  expect((await owner("packet.get")).packet.markdown).toContain("Ship 2.0");
  const { checks } = await world.admin("service.check");
  expect(checks.filter(({ status }) => status !== "ok")).toEqual([]);
  expect(checks.map(({ name }) => name)).toContain("Job queue");
  const reply = await fetch(`${world.url}/admin/export`, { headers: { authorization: `Bearer ${world.admin.token}` } });
  const exported = await reply.text();
  expect(exported).toContain(`"table":"turn"`);
  return exported;
}

beforeAll(async () => {
  if (!hasPostgres) return;
  folder = await scratchFolder("tls");
  const key = join(folder, "key");
  certificate = join(folder, "certificate");
  const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"];
  execFileSync(
    "openssl",
    ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject, "-keyout", key, "-out", certificate],
    { stdio: "pipe" },
  );
  const hba = join(folder, "hba");
  writeFileSync(hba, "host all postgres 127.0.0.1/32 trust\nhostssl all all 127.0.0.1/32 trust\n");
  chmodSync(key, 0o600);
  chownSync(key, statSync(folder).uid, statSync(folder).gid);
  [plain, secure] = await Promise.all([
    startPostgres({ unix_socket_directories: folder }),
    startPostgres({ ssl: "on", ssl_cert_file: certificate, ssl_key_file: key, hba_file: hba }),
  ]);
});
afterAll(async () => {
  await Promise.all([plain?.remove(), secure?.remove()]);
  if (folder) await rm(folder, { recursive: true });
});

describe.skipIf(!hasPostgres || !pgbouncerProgram)("behind PgBouncer", () => {
  async function pooled(settings) {
    const direct = (await hosted(OWNS)).url;
    const pooler = await startPgBouncer(direct, settings);
    onTestFinished(() => pooler.remove());
    return { url: pooler.url, direct };
  }

  test("as it comes, in session mode, everything works, and a transaction still has its limits", async () => {
    const world = await start((await pooled({})).url);
    await expectWorks(world);
    const { goal, owner } = await world.newGoal();
    await world.service.database.sql.begin(async (holder) => {
      await holder`select from goal where id = ${goal} for update`;
      const locked = serviceStore(world.service).change((tx) =>
        tx.decide(
          goal,
          async () => ({}),
          () => {},
        ),
      );
      await expect(locked).rejects.toMatchObject({ code: "55P03" });
    });
    await owner("todo.add", { title: "Once it is free" });
  });

  test.each(["transaction", "statement"])(
    "in %s mode, start-up refuses, and gives the address that works",
    async (pool_mode) => {
      const { url, direct } = await pooled({ pool_mode, ignore_startup_parameters: "options,lock_timeout" });
      const refusal = await refusalOf(url);
      expect(refusal).toMatch(/^StartupError: .*pooler in transaction mode/);
      expect(refusal.split(" ").at(-1)).toBe(direct);
      expect(await run(direct, "select from pg_tables where schemaname = 'public'")).toHaveLength(0);
    },
  );

  test("with a small pool it takes no more than there is, and with a tiny one it refuses", async () => {
    const world = await start((await pooled({ default_pool_size: 9 })).url);
    const { owner } = await world.newGoal();
    await Promise.all(
      Array.from({ length: 40 }, (_, n) => owner(n % 2 ? "todo.list" : "todo.add", n % 2 ? {} : { title: `${n}` })),
    );
    await expectWorks(world);
    expect(await refusalOf((await pooled({ default_pool_size: 3 })).url)).toMatch(
      /allows 3 connections.*pooler's pool size/,
    );
  });

  test.each([{}, { ignore_startup_parameters: "search_path" }])(
    "a schema that it will not pass on is refused (%o)",
    async (settings) => {
      expect(await refusalOf(`${(await pooled(settings)).url}?schema=mine`)).toMatch(
        /ALTER ROLE <role> SET search_path/,
      );
    },
  );
});

describe.skipIf(!hasPostgres)("schemas and rights", () => {
  test("a role with a schema of its own name keeps everything there, and an export moves to another schema", async () => {
    const { url, admin, name } = await hosted(
      "create schema authorization $role; grant create on database $database to $role",
    );
    const exported = await expectWorks(await start(url));
    const other = await start(`${url}?schema=Second%20One`);
    const headers = { authorization: `Bearer ${other.admin.token}` };
    expect((await fetch(`${other.url}/admin/import`, { method: "POST", headers, body: exported })).status).toBe(200);
    expect((await other.admin("goal.list")).goals).toHaveLength(1);
    const schemas = await run(
      admin,
      "select distinct schemaname from pg_tables where schemaname !~ '^(pg_|information)'",
    );
    expect(new Set(schemas.map(({ schemaname }) => schemaname))).toEqual(
      new Set([name, `bullmq_${name}`, "Second One", "bullmq_Second_One"]),
    );
  });

  test("a schema that appears later does not hide the data", async () => {
    const { url, name } = await hosted(OWNS);
    const first = await start(url);
    await first.newGoal();
    await run(url, `create schema ${name}`);
    expect((await (await start(url)).admin("goal.list")).goals).toHaveLength(1);
  });

  test("a schema chosen by options works", async () => {
    const { url } = await hosted(`${OWNS}; create schema tools authorization $role`);
    const world = await start(`${url}?options=-c%20search_path%3Dtools`);
    expect(world.service.database.schema).toBe("tools");
    expect(await world.service.database.sql`show jit`).toEqual([{ jit: "off" }]);
    await expectWorks(world);
  });

  test.each([
    ["no rights", "", /GRANT USAGE, CREATE ON SCHEMA "public" TO app\d+;/],
    [
      "rights on the schema alone",
      "grant all on schema public to $role",
      /Set REDIS_URL, or .*GRANT CREATE ON DATABASE app\d+ TO app\d+;/,
    ],
    ["a read-only database", `${OWNS}; alter role $role set default_transaction_read_only = on`, /read-only.*primary/],
    ["five connections", `${OWNS}; alter role $role connection limit 5`, /allows 5 connections/],
    ["another program's table", `${OWNS}; create table goal (id int)`, /Another program's tables.*schema=loopgate/],
  ])("with %s, start-up says what to do", async (_name, grants, advice) => {
    expect(await refusalOf((await hosted(grants)).url)).toMatch(advice);
  });

  test("an older export that the role may not upgrade is refused with the grant to run", async () => {
    const { url, name } = await hosted("grant all on schema public to $role");
    const database = await openDatabase({ url });
    onTestFinished(() => database.close());
    const read = () => createReadStream(packagePath("test", "fixtures", "releases", "0.1.0", "export.jsonl"));
    await expect(importData(database, read)).rejects.toThrow(`GRANT CREATE ON DATABASE ${name} TO ${name};`);
  });

  test("a role with ten connections is served within them", async () => {
    const world = await start((await hosted(`${OWNS}; alter role $role connection limit 10`)).url);
    const { owner } = await world.newGoal();
    await Promise.all(
      Array.from({ length: 40 }, (_, n) => owner(n % 2 ? "todo.list" : "todo.add", n % 2 ? {} : { title: `${n}` })),
    );
    await expectWorks(world);
  });

  test("doctor fails when writes, lists or jobs do, and /readyz when the database turns read-only", async () => {
    const { url, admin, name } = await hosted(OWNS);
    const world = await start(url);
    const failing = async () =>
      (await world.admin("service.check")).checks
        .filter(({ status }) => status === "failed")
        .map(({ name, detail }) => `${name}: ${detail}`);
    await run(admin, `revoke insert on bullmq.job from ${name}`);
    expect(await failing()).toEqual([expect.stringMatching(/^Job queue: .*permission denied/)]);
    await run(admin, `revoke select on reply from ${name}`);
    expect(await failing()).toEqual([expect.stringMatching(/^Database: .*permission denied/s)]);
    await run(admin, `revoke insert on reply from ${name}`);
    expect(await failing()).toEqual([expect.stringMatching(/^Database: .*permission denied/)]);

    await run(admin, `alter role ${name} set default_transaction_read_only = on`);
    await run(admin, `select pg_terminate_backend(pid) from pg_stat_activity where usename = '${name}'`);
    await expect.poll(async () => (await fetch(`${world.url}/readyz`)).text()).toContain("read-only");
  });
});

describe.skipIf(!hasPostgres)("addresses", () => {
  /** Whether each of the three pools is encrypted. They must agree. */
  async function encryption(url) {
    const database = await openDatabase({ url }).catch((error) => error);
    if (database instanceof Error) return database.message;
    const { pool } = database.openJobPool();
    const ask = "select ssl from pg_stat_ssl where pid = pg_backend_pid()";
    const rows = [
      await database.sql.unsafe(ask),
      await database.prisma.$queryRawUnsafe(ask),
      (await pool.query(ask)).rows,
    ];
    await pool.end();
    await database.close();
    return [...new Set(rows.map(([{ ssl }]) => (ssl ? "TLS" : "plain")))].join(" and ");
  }

  test("each sslmode means the same to both drivers, with and without TLS on the server", async () => {
    const [without, only] = [(await hosted(OWNS)).url, (await hosted(OWNS, secure)).url];
    const trusting = `sslrootcert=${certificate}`;
    const cases = [
      [without, "", "plain"],
      [without, "sslmode=prefer", "plain"],
      [without, "sslmode=allow", "plain"],
      [without, "sslmode=require", /does not support SSL.*sslmode=prefer/],
      [without, "sslmode=sometimes", /Use one of disable, allow/],
      [without, "pgbouncer=true&supa=base-pooler.x&keepalives=1&connect_timeout=10", "plain"],
      [without, "colour=blue", /"colour".*Take that parameter out/],
      [only, "", "TLS"],
      [only, "sslmode=prefer", "TLS"],
      [only, "sslmode=Require", "TLS"],
      [only, "sslmode=no-verify", "TLS"],
      [only, "sslmode=disable", /wants TLS/],
      [only, "sslmode=verify-full", /self-signed.*sslrootcert=/],
      [only, "ssl=true", /self-signed.*sslrootcert=/],
      [only, "sslmode=verify-ca", /names no authority/],
      [only, `sslmode=verify-ca&${trusting}`, "TLS"],
      [only, `sslmode=verify-full&${trusting}`, /altnames.*name that is on the certificate/],
      [only.replace("127.0.0.1", "localhost"), `sslmode=verify-full&${trusting}`, "TLS"],
      [only, `sslrootcert=${folder}/missing`, /ENOENT.*missing/],
    ];
    for (const [url, query, expected] of cases) {
      const seen = await encryption(`${url}?${query}`);
      expect({ query, seen }).toEqual({
        query,
        seen: typeof expected === "string" ? expected : expect.stringMatching(expected),
      });
    }
  });

  test("a socket's folder goes with the port, wherever that is written", async () => {
    const { url, name } = await hosted(OWNS);
    const { port } = new URL(url);
    expect(await encryption(`${url}?host=${folder}`)).toBe("plain");
    expect(await encryption(`postgres://${name}@/${name}?host=${folder}&port=${port}&sslmode=prefer`)).toBe("plain");
  });
});

describe.skipIf(!hasPostgres)("when Postgres hangs", () => {
  test("/readyz and /metrics answer first, every call then gets 503, and all works again afterwards", async () => {
    const relay = await startRelay((await hosted(OWNS)).url);
    onTestFinished(relay.close);
    const world = await start(relay.url);
    const { owner, agent, addTodo } = await world.newGoal();
    const builder = await agent();
    await Promise.all([addTodo(), owner("todo.list"), builder("quota.should-run")]);

    relay.hang(true);
    const answered = [];
    const note = (name, status) => status.then((value) => answered.push(`${name} ${value}`));
    const get = (path) =>
      fetch(world.url + path, { headers: { authorization: `Bearer ${world.admin.token}` } }).then(
        ({ status }) => status,
      );
    const calls = [
      () => builder("turn.begin", {}, { key: "k" }),
      () => owner("todo.list"),
      () => world.admin("goal.list"),
    ];
    await Promise.all([
      note("readyz", get("/readyz")),
      note("metrics", get("/metrics")),
      ...Array.from({ length: 30 }, (_, n) =>
        note(
          "call",
          calls[n % 3]().catch(({ status }) => status),
        ),
      ),
    ]);
    expect(answered.slice(0, 2).sort((a, b) => a.localeCompare(b))).toEqual(["metrics 200", "readyz 503"]);
    expect(new Set(answered.slice(2))).toEqual(new Set(["call 503"]));

    relay.hang(false);
    await expect.poll(() => get("/readyz")).toBe(200);
    await expect.poll(async () => (await builder("turn.begin", {}, { key: "k" })).should_run).toBe(true);
  });
});
