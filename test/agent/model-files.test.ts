import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { modelFiles } from "../../src/agent/attachments/model-files.ts";
import { createClient } from "../../src/client/index.ts";
import { NOTHING, PNG, storedIn } from "../support/files.ts";
import { scratchFolder } from "../support/scratch.ts";
import { serviceForFile } from "../support/story.ts";

const world = serviceForFile();
const KEY = `sk-ant-api03-${"x".repeat(40)}`;

/** The working folder is `work`, and the model starts in `work/app`. */
async function setUp(contents, home = "home") {
  const { goal, owner } = await world.newGoal();
  const top = scratchFolder({ "work/app/ok.txt": "ok", ...contents });
  const client = createClient({ url: world.url, token: owner.token, goal });
  const env = { API_TOKEN: "open-sesame", HOME: join(top, home), LOOPGATE_DATA_DIR: join(top, home, "data") };
  const files = modelFiles({ root: join(top, "work"), cwd: join(top, "work/app"), env });
  async function sent(...paths) {
    const { attachments } = await files.upload(client, { goal, attachments: paths }, {});
    return buffer(await client.download(attachments.at(-1)));
  }
  return { top, sent, stored: () => storedIn(world.service.database.sql, goal) };
}

test("any path that leads to a file in the working folder will do", async () => {
  const { top, sent } = await setUp({ "work/..shots/a.png": PNG });
  symlinkSync("../..shots/a.png", join(top, "work/app/link.png"));
  for (const path of ["../..shots/a.png", join(top, "work/..shots/a.png"), "link.png"])
    expect(await sent(path), path).toEqual(PNG);
});

test("no other path does, and then none of the call's files is sent", async () => {
  const { top, sent, stored } = await setUp({
    "private/key.txt": "mine",
    "private/inner/a": "",
    "work-too/a.txt": "mine",
    "work/.env.local": "DB=mine",
    "work/.git/config": "mine",
  });
  const link = (target, name) => symlinkSync(join(top, target), join(top, "work/app", name));
  link("private/key.txt", "file");
  link("private/inner", "folder");
  link("work/.env.local", "settings.txt");
  execFileSync("mkfifo", [join(top, "work/app/pipe")]);
  const refused = {
    "outside the working folder": ["../../private/key.txt", join(top, "work-too/a.txt"), "file", "folder/../key.txt"],
    "where credentials are kept": ["../.env.local", "../.git/config", "settings.txt"],
    "not a regular file": ["pipe", ".", ""],
    "Check the path": ["missing.png", "a\0b"],
  };
  for (const [cause, paths] of Object.entries(refused))
    for (const path of paths) await expect(sent("ok.txt", path), path).rejects.toThrow(cause);
  await expect(sent(...Array(21).fill("ok.txt"))).rejects.toThrow("at most 20");
  expect(await stored()).toEqual(NOTHING);
});

test("a server that was started in the home folder gives out no program's settings, and not the service's data", async () => {
  const { sent } = await setUp({ "work/.config/gh/hosts.yml": "mine", "work/data/admin-token": "mine" }, "work");
  expect(String(await sent("ok.txt"))).toBe("ok");
  for (const path of ["../.config/gh/hosts.yml", "../data/admin-token"])
    await expect(sent(path), path).rejects.toThrow("where credentials are kept");
});

const ENCODINGS = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-8 with a mark": (text) => Buffer.from(`\ufeff${text}`),
  "Latin-1": (text) => Buffer.from(text, "latin1"),
  "UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "big-endian UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
};

test.each(Object.entries(ENCODINGS))(
  "text in %s loses its secrets and nothing else, whatever its name",
  async (_, encode) => {
    const { sent } = await setUp({ "work/app/log.png": encode(` café ${KEY}\r\nopen-sesame \n`) });
    expect(await sent("log.png")).toEqual(encode(" café [secret]\r\n[secret] \n"));
  },
);

test("a binary file is sent as it is", async () => {
  const bytes = Buffer.concat([PNG, Buffer.from(" http://a@b ")]);
  expect(await (await setUp({ "work/app/a.png": bytes })).sent("a.png")).toEqual(bytes);
});
