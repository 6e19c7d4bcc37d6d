import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { shell } from "../../support/cli.ts";
import { NOTHING, PNG, storedIn } from "../../support/files.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { serviceForFile } from "../../support/story.ts";

const world = serviceForFile();

async function setUp(files, more = {}) {
  const made = await world.newGoal();
  const settings = { LOOPGATE_URL: world.url, LOOPGATE_TOKEN: (await made.agent()).token };
  const cli = shell(settings, { cwd: scratchFolder(files), ...more });
  const add = async (...args) => (await cli("attachment add --json", ...args)).json().attachment;
  return { ...made, cli, add, stored: () => storedIn(world.service.database.sql, made.goal) };
}

const names = ({ attachments }) => attachments.map(({ name }) => name);

test("a file goes up by its path, and comes back to standard output or over a file", async () => {
  const bytes = randomBytes(600_000);
  const { cli, add } = await setUp({ "out/data.bin": bytes, copy: "older" });
  const { id, ...details } = await add("out/data.bin");
  expect(details).toMatchObject({ name: "data.bin", bytes: 600_000 });
  expect((await cli("attachment get", id)).bytes.equals(bytes)).toBe(true);
  expect((await cli("attachment get", id, "copy")).out).toContain("Wrote 600000 bytes");
  expect(readFileSync(join(cli.cwd, "copy")).equals(bytes)).toBe(true);
  expect((await add("out/data.bin", "--name", "other.bin")).name).toBe("other.bin");
});

test("a file may also come from stdin or a flag, and --json shows its details", async () => {
  const { cli, add } = await setUp();
  const { attachment } = (await cli.withStdin("14 pass\r\n", "attachment add - --name tests.log --json")).json();
  expect((await cli("attachment get --json", attachment.id)).json()).toMatchObject({ attachment, text: "14 pass\r\n" });
  expect((await add("--name", "a.txt", "--text", "abc")).bytes).toBe(3);
  expect((await cli.withStdin("a", "attachment add -")).err).toContain("--name");
  expect([(await cli("attachment add")).code, (await cli("attachment get")).code]).toEqual([2, 2]);
});

test("a fetch that fails leaves the file that was there, and nothing beside it", async () => {
  const { cli, add } = await setUp({ "data.bin": randomBytes(600_000), copy: "older" });
  const { id } = await add("data.bin");
  expect((await cli("attachment get att_none copy")).code).toBe(4);
  expect((await cli("attachment get", id, "nowhere/copy")).err).toContain("Cannot write");
  expect((await cli("attachment get", id, ".")).err).toContain("not a plain file");
  await world.service.database.sql`delete from attachment_chunk where attachment = ${id} and position = 2`;
  expect(await cli("attachment get", id, "copy")).toMatchObject({ code: 6, err: expect.stringContaining("cut off") });
  expect([readdirSync(cli.cwd).sort(), readFileSync(join(cli.cwd, "copy"), "utf8")]).toEqual([
    ["copy", "data.bin"],
    "older",
  ]);
});

test("a terminal is given neither escape codes nor a binary file", async () => {
  const { cli, add } = await setUp({ "a.log": "\u001b[2Jhello\r\n", "a.png": PNG }, { isTTY: true });
  expect(String((await cli("attachment get", (await add("a.log")).id)).bytes)).toBe("\ufffd[2Jhello\n");
  expect((await cli("attachment get", (await add("a.png")).id)).err).toContain("not text");
});

test("notes, gates and evidence take paths as well as ids", async () => {
  const { cli, add, addTodo, owner } = await setUp({ "shot.png": PNG, "a, b.txt": "a", "run.log": "ok" });
  const { id } = await add("run.log");
  const { note } = (await cli(`note add --json --text See --attachments shot.png,${id} --attach`, "a, b.txt")).json();
  expect(names(note)).toEqual(["shot.png", "run.log", "a, b.txt"]);
  const { gate } = (await cli("gate ask --json --question Good? --attach shot.png")).json();
  expect(names(gate)).toEqual(["shot.png"]);
  await owner("gate.answer", { gate: gate.id, option: "approve" });

  const todo = await addTodo();
  await cli("turn begin");
  expect((await cli("turn finish --outcome done --attach shot.png")).err).toContain("--evidence");
  const first = JSON.stringify({ kind: "tests", summary: "Pass", attachments: ["run.log"] });
  await cli("turn finish --outcome done --evidence", first, "--evidence", "It looks right", "--attach", "shot.png");
  expect((await owner("todo.get", { todo })).evidence.map(names)).toEqual([["run.log"], ["shot.png"]]);
});

test.each([
  ["missing.png", 'attachments[1]: "missing.png" does not exist'],
  [".", "not a regular file"],
  ["large.bin", "larger than 25 MiB"],
])("with %s among the paths, no file is sent and no note is added", async (path, cause) => {
  const { cli, owner, stored } = await setUp({ "shot.png": PNG, "large.bin": "" });
  truncateSync(join(cli.cwd, "large.bin"), 25 * 1024 ** 2 + 1);
  expect(await cli("note add --text See --attach shot.png --attach", path)).toMatchObject({
    code: 2,
    err: expect.stringContaining(cause),
  });
  expect([await stored(), (await owner("note.list")).notes]).toEqual([NOTHING, []]);
});
