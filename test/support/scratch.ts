import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { onTestFinished } from "vitest";

/** A folder with these files, removed when the test ends. */
export function scratchFolder(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "loopgate-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** Every file's text, by its path in the folder. */
export function filesIn(folder) {
  const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)));
  return Object.fromEntries(
    paths.filter((path) => !path.startsWith(".git/")).map((path) => [path, readFileSync(join(folder, path), "utf8")]),
  );
}

export function git(folder, ...args) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null" };
  return execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], {
    cwd: folder,
    env,
    encoding: "utf8",
  }).trim();
}

/** A repository `team/app` on `main`, with one commit. Its remote is only a name, and is never contacted. */
export function scratchRepository(files = { "README.md": "app\n" }) {
  const folder = scratchFolder(files);
  git(folder, "init", "--quiet", "--initial-branch=main");
  git(folder, "remote", "add", "origin", "https://user:password@git.invalid/team/app.git");
  git(folder, "config", "protocol.https.allow", "never");
  git(folder, "add", "--all");
  git(folder, "commit", "--quiet", "--message", "Start");
  return folder;
}
