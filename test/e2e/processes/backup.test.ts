import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { readStory, tellStory } from "../../release/story.ts";
import { builtCli } from "../../support/process.ts";
import { startTestService } from "../../support/service.ts";

const folder = mkdtempSync(join(tmpdir(), "loopgate-backup-"));
let cli, source, target, tokens;
beforeAll(async () => {
  [cli, source, target] = await Promise.all([builtCli(), startTestService(), startTestService()]);
  tokens = await tellStory(source.url, source.service.adminToken);
  // Large enough that a refusal comes while the file is still being sent.
  await source.service.database.sql`
    insert into reply select 'agent', n::text, '', repeat('x', 1000), loopgate_now() from generate_series(1, 10000) n`;
});
afterAll(async () => {
  await Promise.all([source.stop(), target.stop()]);
  rmSync(folder, { recursive: true });
});

function loopgate({ url, service }, args, token = service.adminToken) {
  const env = { LOOPGATE_URL: url, LOOPGATE_ADMIN_TOKEN: token, HOME: folder };
  return new Promise((resolve) => {
    execFile(process.execPath, [cli, ...args], { cwd: folder, env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, output: stdout + stderr }),
    );
  });
}
const ended = (code, words) => ({ code, output: expect.stringMatching(words) });

test("export writes a private file, and import takes it whole or not at all", async () => {
  expect(await loopgate(source, ["export", "backup.gz"])).toEqual(ended(0, /Exported to/));
  expect(statSync(join(folder, "backup.gz")).mode & 0o777).toBe(0o600);
  const packed = readFileSync(join(folder, "backup.gz"));
  writeFileSync(join(folder, "cut.gz"), packed.subarray(0, -20));
  writeFileSync(join(folder, "cut.jsonl"), gunzipSync(packed).subarray(0, -500));

  expect(await loopgate(target, ["import", "cut.gz"])).toEqual(ended(2, /truncated/));
  expect(await loopgate(target, ["import", "cut.jsonl"])).toEqual(ended(2, /truncated/));
  expect(await loopgate(target, ["import", "missing.jsonl"])).toEqual(ended(2, /Cannot read.*ENOENT/));
  expect(await loopgate(target, ["import", "backup.gz"], "wrong")).toEqual(ended(3, /unknown or revoked/));
  expect((await target.admin("goal.list")).goals).toEqual([]);

  expect(await loopgate(target, ["import", "backup.gz"])).toEqual(ended(0, /Imported \d+ rows. Goals: 1/));
  expect(await readStory(target.url, tokens.owner)).toEqual(await readStory(source.url, tokens.owner));
});

test("an export that fails leaves the last backup as it was", async () => {
  writeFileSync(join(folder, "last.jsonl"), "the last backup");
  const before = readdirSync(folder);
  expect(await loopgate(source, ["export", "last.jsonl"], tokens.owner)).toEqual(ended(3, /Only the admin/));
  expect(await loopgate(source, ["export", "nowhere/backup.jsonl"])).toEqual(ended(2, /Cannot write/));
  expect(readFileSync(join(folder, "last.jsonl"), "utf8")).toBe("the last backup");
  expect(readdirSync(folder)).toEqual(before);
});
