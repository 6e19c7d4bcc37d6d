import { createHash, randomBytes } from "node:crypto";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { readMigrations } from "../../src/core/store/database/migrate.ts";
import { importData } from "../../src/features/backup/sql/import.ts";
import { EXCLUDED, listTables, WITHHELD } from "../../src/features/backup/sql/tables.ts";
import { AWKWARD, readStory, tellStory } from "../release/story.ts";
import { hasPostgres } from "../support/database.ts";
import { fileRoutes } from "../support/files.ts";
import { caller } from "../support/http.ts";
import { startTestService } from "../support/service.ts";

async function send({ url, service }, path, body, token = service.adminToken) {
  const response = await fetch(url + path, {
    method: body === undefined ? "GET" : "POST",
    headers: { authorization: `Bearer ${token}` },
    body,
  });
  return { status: response.status, text: await response.text() };
}
const exportOf = async (running) => (await send(running, "/admin/export")).text;

async function emptyService(mode) {
  const running = await startTestService({ mode });
  onTestFinished(running.stop);
  return running;
}

/** Changes an export's lines and makes its checksum right again. */
function resealed(text, change) {
  const lines = change(text.trimEnd().split("\n").slice(0, -1));
  const body = lines.map((line) => `${line}\n`).join("");
  return `${body}${JSON.stringify({ rows: lines.length - 1, sha256: createHash("sha256").update(body).digest("hex") })}\n`;
}
const withHeader = (text, change) =>
  resealed(text, ([first, ...rows]) => [JSON.stringify(change(JSON.parse(first))), ...rows]);

let source, secrets, file;
beforeAll(async () => {
  source = await startTestService({ env: { LOOPGATE_WAKE_ALLOW: "127.0.0.1" } });
  secrets = await tellStory(source.url, source.service.adminToken);
  // No job runs in this file, so nothing is ever sent to it.
  secrets.wake = (await source.admin("agent.update", { agent: "builder", wake_url: `${source.url}/wake` })).wake_secret;
  await source.service.database.sql`update evidence set metrics = 'null' where seq = (select min(seq) from evidence)`;
  file = await exportOf(source);
});
afterAll(() => source.stop());

test.skipIf(!hasPostgres)(
  "Postgres to embedded and back gives the same bytes, and the work goes on with the same tokens",
  async () => {
    const [embedded, postgres] = [await emptyService("embedded"), await emptyService("postgres")];
    expect((await send(embedded, "/admin/import", file)).status).toBe(200);
    const fromEmbedded = await exportOf(embedded);
    expect(fromEmbedded).toBe(file);
    expect(JSON.parse((await send(postgres, "/admin/import", fromEmbedded)).text).rows).toMatchObject({
      goal: 1,
      gate: 2,
    });
    expect(await exportOf(postgres)).toBe(file);

    const story = await readStory(source.url, secrets.owner);
    expect(story.goal.objective).toBe(AWKWARD);
    for (const { url } of [embedded, postgres]) {
      expect(await readStory(url, secrets.owner)).toEqual(story);
      expect((await caller(url, secrets.builder)("turn.begin", { goal: "ship" })).todo.title).toBe("Publish");
    }
  },
);

test("every table is exported or excluded by name, has a key to order by, and gives away no secret", async () => {
  const { sql } = source.service.database;
  const columns =
    await sql`select table_name, column_name from information_schema.columns where table_schema = 'public'`;
  const { tables } = JSON.parse(file.slice(0, file.indexOf("\n")));
  expect(new Set([...Object.keys(tables), ...Object.keys(EXCLUDED)])).toEqual(
    new Set(columns.map((row) => row.table_name)),
  );
  expect((await sql.begin((tx) => listTables(tx, "public"))).filter(({ key }) => key.length === 0)).toEqual([]);

  const leftOut = columns.filter((row) => tables[row.table_name]?.includes(row.column_name) === false);
  expect(leftOut).toEqual(columns.filter((row) => WITHHELD[row.table_name]?.includes(row.column_name)));
  expect(
    Object.values(tables)
      .flat()
      .filter((name) => /secret|password/.test(name)),
  ).toEqual([]);
  for (const secret of [secrets.owner, secrets.builder, secrets.wake, source.service.adminToken]) {
    expect(secret.length).toBeGreaterThan(20);
    expect(file).not.toContain(secret);
  }
});

test("only the admin may export or import, and never over existing data", async () => {
  expect((await send(source, "/admin/export", undefined, secrets.owner)).status).toBe(403);
  expect((await send(source, "/admin/import", file, "wrong")).status).toBe(401);
  const before = await exportOf(source);
  expect(await send(source, "/admin/import", file)).toMatchObject({
    status: 409,
    text: expect.stringContaining("already_exists"),
  });
  expect(await exportOf(source)).toBe(before);
});

describe("a file that is refused writes nothing", () => {
  let target, untouched;
  beforeAll(async () => {
    target = await startTestService();
    untouched = await exportOf(target);
  });
  afterAll(() => target.stop());

  test.each([
    ["cut in a line", () => file.slice(0, -200), /truncated/],
    ["cut between lines", () => file.slice(0, file.lastIndexOf('{"rows"')), /truncated/],
    ["edited", () => file.replace('"Publish"', '"Punish"'), /checksum/],
    ["twice over", () => file + file, /after its end/],
    ["empty", () => "", /does not begin as/],
    ["something else", () => "id,title\n1,Build\n", /does not begin as/],
    ["in a newer format", () => withHeader(file, () => ({ format: "loopgate-export", version: 2 })), /newer Loopgate/],
    [
      "from a newer schema",
      () => withHeader(file, (header) => ({ ...header, migrations: [...header.migrations, "9999_next"] })),
      /newer Loopgate.*9999_next/,
    ],
    [
      "with an unknown column",
      () => withHeader(file, (header) => ({ ...header, tables: { ...header.tables, goal: ['id"'] } })),
      /has a column/,
    ],
    [
      "whose last row is there twice",
      () => resealed(file, (lines) => [...lines, lines.at(-1)]),
      /does not fit.*duplicate/,
    ],
  ])("%s", async (_name, content, cause) => {
    const { status, text } = await send(target, "/admin/import", content());
    expect([status, JSON.parse(text).error.message]).toEqual([400, expect.stringMatching(cause)]);
    expect(await exportOf(target)).toBe(untouched);
  });
});

test.each([
  ["a byte-order mark, CRLF and blank lines", () => `\ufeff${file.replaceAll("\n", " \r\n\r\n")}`],
  ["UTF-16, as PowerShell saves it", () => Buffer.from(`\ufeff${file.trimEnd()}`, "utf16le")],
])("a copy with %s imports like the original", async (_name, content) => {
  const target = await emptyService();
  expect((await send(target, "/admin/import", content())).status).toBe(200);
  expect(await exportOf(target)).toBe(file);
});

test("an older export passes through the migrations that came after it", async () => {
  const { database } = (await emptyService()).service;
  const script = "alter table person rename name to label; update person set label = upper(label)";
  await database.sql.unsafe(script);
  async function* read() {
    yield Buffer.from(file);
  }
  await importData(database, read, [...readMigrations(), { name: "9999_label", script }]);
  expect(await database.sql`select label from person where id = 'owner'`).toEqual([{ label: "OWNER" }]);
  expect(await database.sql`select from gate`).toHaveLength(2);
  // That runs them in a scratch schema, so none may name its own.
  expect(readMigrations().filter((migration) => /\bpublic"?\./i.test(migration.script))).toEqual([]);
});

test("files go through an export whole, to the embedded database and from it", async () => {
  const [first, second, third] = [await emptyService(), await emptyService("embedded"), await emptyService()];
  const { goal, owner } = await first.newGoal();
  const contents = { "设计.bin": randomBytes(3_000_001), "empty.txt": Buffer.alloc(0) };
  const { add } = fileRoutes(first.url, goal, owner);
  const ids = await Promise.all(Object.entries(contents).map(([name, bytes]) => add(name, bytes)));
  const { note } = await owner("note.add", { text: "See", attachments: ids });

  expect((await send(second, "/admin/import", await exportOf(first))).status).toBe(200);
  expect((await send(third, "/admin/import", await exportOf(second))).status).toBe(200);
  expect((await caller(third.url, owner.token)("note.list", { goal })).notes).toEqual([note]);
  for (const { id, name } of note.attachments)
    expect((await fileRoutes(third.url, goal, owner).download(id)).bytes.equals(contents[name]), name).toBe(true);
});
