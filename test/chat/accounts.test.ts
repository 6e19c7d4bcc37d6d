import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { ensurePerson } from "../../src/chat/accounts.ts";
import { startEmbedded } from "../../src/core/store/database/embedded/start.ts";
import { migrate, readMigrations } from "../../src/core/store/database/migrate.ts";
import { remoteServer } from "../../src/core/store/database/server.ts";
import { createSeal } from "../../src/features/backup/sql/format.ts";
import { RELEASES } from "../release/releases.ts";
import { freshDatabase } from "../support/database.ts";
import { startTestService } from "../support/service.ts";

describe("people of 0.1.0 keep their accounts", () => {
  const [header, ...lines] = readFileSync(join(RELEASES, "0.1.0", "export.jsonl"), "utf8")
    .trim()
    .split("\n");
  const released = lines.map((line) => JSON.parse(line)).filter(({ table }) => table === "person");
  const added = [
    { id: "both", name: "Both", slack_user_id: "U0BOTH", lark_open_id: "ou_both" },
    { id: "lark-only", name: null, slack_user_id: null, lark_open_id: "ou_only" },
  ].map((row) => ({ table: "person", row: { ...row, created_at: "2026-12-25T10:00:00Z" } }));
  const rows = [...added, ...released].map(({ row }) => row);
  const people = rows.map(({ created_at: _created, ...person }) => person);

  test("when their database is migrated", async () => {
    const { where, env, drop } = await freshDatabase();
    onTestFinished(drop);
    const server = where.url ? remoteServer(where.url) : await startEmbedded(where.dataDir);
    const sql = server.connect({ onnotice: () => {} });
    await sql.unsafe("drop schema public cascade; create schema public");
    await migrate(
      server,
      readMigrations().filter(({ name }) => JSON.parse(header).migrations.includes(name)),
    );
    await sql`insert into person select * from jsonb_populate_recordset(null::person, ${JSON.stringify(rows)}::text::jsonb)`;
    await sql.end();
    await server.stop();

    const app = await startTestService({ env });
    const listed = await app.admin("person.list").finally(app.stop);
    expect(listed.people).toEqual(people);
  });

  test("when their export is imported", async () => {
    const app = await startTestService();
    onTestFinished(app.stop);
    const seal = createSeal();
    const content = [header, ...lines.slice(0, -1), ...added.map((line) => JSON.stringify(line))];
    const body = content.map((line) => seal.add(line)).join("") + JSON.stringify(seal.end());
    const headers = { authorization: `Bearer ${app.service.adminToken}` };
    expect((await fetch(`${app.url}/admin/import`, { method: "POST", headers, body })).status).toBe(200);
    expect((await app.admin("person.list")).people).toEqual(people);
  });
});

describe("an account has one person", () => {
  let app;
  beforeAll(async () => {
    app = await startTestService();
  });
  afterAll(() => app.stop());

  const everyone = async () => (await app.admin("person.list")).people;
  const takenBy = (field, id) =>
    `already_exists: ${field}: the person "${id}" has it already. Use that person, or another value.`;
  async function race(calls) {
    const results = await Promise.allSettled(calls);
    return {
      winners: results.flatMap(({ value }) => value?.person.id ?? []),
      refusals: results.flatMap(({ reason }) => reason?.message ?? []),
    };
  }

  test.each([
    ["slack_user_id", "U0RACE"],
    ["lark_open_id", "ou_race"],
  ])("of adds and updates that race for one %s, one wins and the others are told who", async (field, user) => {
    const ids = (prefix) => [1, 2, 3, 4].map((n) => `${prefix}-${field.slice(0, 4)}-${n}`);
    for (const id of ids("old")) await app.admin("person.add", { id });
    const { winners, refusals } = await race([
      ...ids("old").map((person) => app.admin("person.update", { person, [field]: user })),
      ...ids("new").map((id) => app.admin("person.add", { id, [field]: user })),
    ]);
    expect(winners).toHaveLength(1);
    expect(refusals).toEqual(Array(7).fill(takenBy(field, winners[0])));
    const added = (await everyone()).filter(({ id }) => ids("new").includes(id));
    expect(added.filter(({ id }) => id !== winners[0])).toEqual([]);
  });

  test("two people who ask for each other's accounts at once are both refused", async () => {
    await app.admin("person.add", { id: "left", slack_user_id: "U0LEFT" });
    await app.admin("person.add", { id: "right", slack_user_id: "U0RIGHT" });
    const { refusals } = await race([
      app.admin("person.update", { person: "left", slack_user_id: "U0RIGHT" }),
      app.admin("person.update", { person: "right", slack_user_id: "U0LEFT" }),
    ]);
    expect(refusals).toEqual([takenBy("slack_user_id", "right"), takenBy("slack_user_id", "left")]);
  });

  test("a refused update changes nothing, and a field that is left out keeps its account", async () => {
    const { person } = await app.admin("person.add", { id: "kept", slack_user_id: "U0KEPT", lark_open_id: "ou_kept" });
    await app.admin("person.add", { id: "other", lark_open_id: "ou_other" });
    await expect(app.admin("person.add", { id: "kept", lark_open_id: "ou_other" })).rejects.toThrow(
      takenBy("id", "kept"),
    );
    await expect(
      app.admin("person.update", { person: "kept", slack_user_id: "U0NEW", lark_open_id: "ou_other" }),
    ).rejects.toThrow(takenBy("lark_open_id", "other"));
    expect(await everyone()).toContainEqual(person);
    const moved = await app.admin("person.update", { person: "kept", slack_user_id: "U0NEW" });
    expect(moved.person).toEqual({ ...person, slack_user_id: "U0NEW" });
  });

  test("a newcomer who is mentioned several times at once becomes one person", async () => {
    const names = ["Newcomer", "Newcomer", "Newcomer B", "Newcomer C"];
    const made = await Promise.all(names.map((name) => ensurePerson(app.service, "slack", { user: "U0COMER", name })));
    expect(new Set(made.map(({ id }) => id)).size).toBe(1);
    expect((await everyone()).filter(({ id }) => id.startsWith("newcomer"))).toHaveLength(1);
  });
});
