import { realpathSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { keepWork, setAside } from "../../../src/agent/git/commit.ts";
import { filesIn, git, writeFiles } from "../../support/scratch.ts";
import { claim, committed, done, project, read } from "./support.ts";

function withSecret() {
  const made = project({ ".gitignore": ".env\n", ".worktreeinclude": ".env\n" });
  writeFiles(made.checkout, { ".env": "KEY=hush\n" });
  return { ...made, history: () => git(made.checkout, "log", "--all", "--patch") };
}

test("only files that are both named and ignored are copied, with their modes", async () => {
  const { checkout, enter, sh } = project({ ".gitignore": ".env*\nlocal/\n*.log\n", "tracked.txt": "old\n" });
  writeFiles(checkout, {
    ".worktreeinclude": "\uFEFF.env*\r\n# Not this one\r\n!.env.prod\r\nlocal/\r\n*.txt\r\n",
    ".env": "1",
    ".env.prod": "2",
    "web/.env": "3",
    "local/deep/a [é].json": "4",
    "build.log": "5",
    "untracked.txt": "6",
    "tracked.txt": "edited\n",
  });
  sh(checkout, "chmod 600 .env; ln -s ../tracked.txt local/link");
  const { root } = await enter();
  expect(Object.keys(filesIn(root)).sort()).toEqual(
    [".env", ".git", ".gitignore", "local/deep/a [é].json", "tracked.txt", "web/.env"].sort(),
  );
  expect(read(root, "tracked.txt")).toBe("old\n");
  expect(statSync(join(root, ".env")).mode & 0o777).toBe(0o600);
  expect(realpathSync(join(root, "local/link"))).toBe(join(root, "tracked.txt"));
});

test("a later turn keeps the worktree's own copy", async () => {
  const { enter } = withSecret();
  writeFiles((await enter()).root, { ".env": "KEY=mine\n" });
  expect(read((await enter()).root, ".env")).toBe("KEY=mine\n");
});

test("files beyond the limit are not copied, and a note says so", async () => {
  const { checkout, enter } = withSecret();
  truncateSync(join(checkout, ".env"), 3 * 2 ** 30);
  const { root, notes } = await enter();
  expect([read(root, ".env"), notes.at(-1)]).toEqual([null, expect.stringContaining("2 GiB")]);
});

test("a file that only an uncommitted .gitignore ignores is ignored in the worktree too", async () => {
  const { checkout, enter, sh } = project();
  const ignored = ".env\nkeys/\n";
  writeFiles(checkout, {
    ".gitignore": ignored,
    ".worktreeinclude": ignored,
    ".env": "1",
    "keys/a": "2",
    "keys/b": "3",
  });
  const worktree = await enter();
  expect(sh(worktree, "git add --all; git status --porcelain; cat .env keys/a")).toBe("12");
  expect(read(checkout, ".git/info/exclude")).toMatch(/\n\/\.env\n\/keys\n$/);
});

test.each([
  ["empties .gitignore", ": > .gitignore"],
  ["stages it by force", "git add -f .env"],
  ["commits it", ": > .gitignore; git add --all; git commit -qm All; save more.txt more"],
  [
    "commits it and removes it again",
    "git add -f .env; git commit -qm In; git rm -q --cached .env; git commit -qm Out",
  ],
  ["commits it and leaves the branch", "git add -f .env; git commit -qm In; git checkout -q --detach HEAD~"],
])("a copy is never committed, also by an agent that %s", async (_, script) => {
  const { enter, sh, checkout } = withSecret();
  const worktree = await enter();
  sh(worktree, `${script}; echo work > work.txt`);
  await done(worktree);
  expect(committed(worktree)["work.txt"]).toBe("work");
  expect(git(checkout, "log", "--branches", "--patch")).not.toContain("hush");
  expect(read(worktree.root, ".env")).toBe("KEY=hush\n");
});

test("a .gitignore that insists on the copy is the agent's to mend", async () => {
  const { enter, sh, history } = withSecret();
  const worktree = await enter();
  sh(worktree, "echo '!.env' > .gitignore");
  await keepWork(worktree, "Unfinished");
  expect((await claim(worktree)).problem).toContain(".env must never be committed");
  expect(history()).not.toContain("hush");
});

test("setting changes aside neither stores nor removes a copy", async () => {
  const { enter, sh, history } = withSecret();
  const worktree = await enter();
  sh(worktree, "rm .gitignore; git add --all");
  expect(await setAside(worktree)).not.toBeNull();
  expect(history()).not.toContain("hush");
  expect(read(worktree.root, ".env")).toBe("KEY=hush\n");
});
