import { writeFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { commitWork, KEEP_LIMIT_MS, keepWork } from "../../../src/agent/git/commit.ts";
import { SIGNING_LIMIT_MS } from "../../../src/agent/git/commit-rules.ts";
import { TIME_LIMIT_MS } from "../../../src/agent/git/repository.ts";
import { git, writeFiles } from "../../support/scratch.ts";
import { claim, committed, done, keptRefIn, project, read } from "./support.ts";

/** A todo that has written work.txt. */
async function withWork(files?) {
  const made = project(files);
  const worktree = await made.enter();
  writeFiles(worktree.root, { "work.txt": "work\n" });
  return { ...made, worktree, last: (format) => git(worktree.root, "log", "-1", `--format=${format}`) };
}

/** Starts a grandchild, notes its id, and waits. It ends by itself if a failing test leaves it. */
const HANG = 'sleep 120 & echo $! > "$HOME/pid"; wait';

function movableClock() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}

async function hanging({ home, sh }) {
  await expect.poll(() => read(home, "pid")).toMatch(/\d\n/);
  return () => !/^(Z|$)/.test(sh(home, "ps -o stat= -p $(cat pid) || true"));
}

test("a commit is the user's where git knows them, and the runner's where it does not", async () => {
  const { worktree, sh, last } = await withWork();
  sh(worktree, "git config user.useConfigOnly true; git config commit.cleanup strip");
  await done(worktree, "#12 Fix it");
  expect(last("%an: %s")).toBe("Loopgate runner: #12 Fix it");
  sh(worktree, "git config user.name Ada; git config user.email ada@example.com; echo more > work.txt");
  await done(worktree);
  expect(last("%an")).toBe("Ada");
});

test("hooks get the given environment, and nothing of this process's", async () => {
  const { worktree, hook, home } = await withWork();
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("RUNNERS_OWN", "hush");
  hook("pre-commit", 'env > "$HOME/seen"');
  await done(worktree);
  expect(read(home, "seen")).not.toContain("RUNNERS_OWN");
});

test.each([0, 1])("a pre-commit hook that rewrites files and exits %i gets its way", async (code) => {
  const { worktree, hook } = await withWork();
  hook("pre-commit", `grep -q WORK work.txt && exit; echo WORK > work.txt; exit ${code}`);
  await done(worktree);
  expect(committed(worktree)["work.txt"]).toBe("WORK");
});

test.each([0, 1])("one that rewrites them every time and exits %i is tried twice", async (code) => {
  const { worktree, hook } = await withWork();
  hook("pre-commit", `echo again >> work.txt; exit ${code}`);
  expect((await claim(worktree)).problem).toContain("hook");
  expect(read(worktree.root, "work.txt")).toBe("work\nagain\nagain\n");
});

test("a refusal is the agent's to mend, and unfinished work does not get round it", async () => {
  const { worktree, hook, enter, last } = await withWork();
  hook("pre-commit", 'grep -q good work.txt && exit; seq 5000; echo "work.txt is not good" >&2; exit 1');
  hook("commit-msg", "exit 1");
  const remarks = (await keepWork(worktree, "Unfinished")).join();
  expect([committed(worktree, keptRefIn(remarks))["work.txt"], last("%s")]).toEqual(["work", "Start"]);

  const later = await enter();
  const { problem } = await claim(later);
  expect(problem).toMatch(/5000\nwork.txt is not good$/);
  expect(problem.length).toBeLessThan(1700);
  writeFiles(later.root, { "work.txt": "good\n" });
  await done(later);
});

test("a pre-commit hook whose own tests make commits is not taken for a hook on the message", async () => {
  const { worktree, hook } = await withWork();
  hook("commit-msg", "exit 0", ".git/inner-hooks");
  const inner = `git -c core.hooksPath=${worktree.commonDir}/inner-hooks commit -q --allow-empty -m Inner`;
  hook(
    "pre-commit",
    `unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; cd "$HOME"; git init -q; ${inner} && echo ran; exit 1`,
  );
  expect((await claim(worktree)).problem).toMatch(/refused.*ran$/s);
});

test("hooks in an ignored folder of the checkout run too", async () => {
  const { worktree, hook, sh } = await withWork({ ".gitignore": ".husky/_\n" });
  hook("pre-commit", "echo Refused; exit 1", ".husky/_");
  sh(worktree, "git config core.hooksPath .husky/_");
  expect((await claim(worktree)).problem).toContain("Refused");
});

test.each([
  ["grep -q '^chore: [a-z]' $1", "chore: do the work", "chore: merge branch 'loopgate/ship/one'", /^$/],
  [
    "echo Name a ticket; exit 1",
    "Do the work.",
    "Merge branch 'loopgate/ship/one'",
    /without that hook.*Name a ticket/,
  ],
])("a message does not stand in the way of a commit or a merge: %s", async (script, subject, merge, remark) => {
  const { worktree, hook, last, enter, sh, checkout } = await withWork();
  sh(checkout, "save main.txt main");
  hook("commit-msg", script);
  expect(await done(worktree, "Do the work.")).toMatch(remark);
  expect(last("%s")).toBe(subject);
  const next = await enter("two", { depends_on: ["one"] });
  expect(next.notes.slice(1).join()).toMatch(remark);
  expect(sh(next, "git log -1 --format=%s; git status --porcelain; cat work.txt")).toBe(`${merge}\nwork`);
});

test("a merge that its hook refuses stays open until the hook agrees", async () => {
  const { worktree, hook, enter, sh, checkout } = await withWork();
  await done(worktree);
  sh(checkout, "save main.txt main");
  hook("pre-merge-commit", "test -f mended || { echo Not like this; exit 1; }");
  const next = await enter("two", { depends_on: ["one"] });
  expect(next.notes.at(-1)).toContain("Not like this");
  expect((await claim(next)).problem).toContain("Not like this");
  writeFiles(next.root, { mended: "yes" });
  await done(next);
  expect(git(checkout, "branch", "--no-merged", next.branch)).toBe("");
});

test.each([
  ["a key that is ready", "''", true],
  ["a key that needs a passphrase", "passphrase", false],
])("signing with %s", async (_, passphrase, signed) => {
  const { worktree, sh } = await withWork();
  sh(
    worktree,
    `ssh-keygen -q -t ed25519 -N ${passphrase} -f ~/key
    git config gpg.format ssh; git config user.signingKey ~/key; git config commit.gpgSign true`,
  );
  expect((await done(worktree)).includes("unsigned")).toBe(!signed);
  expect(sh(worktree, "git cat-file commit HEAD").includes("gpgsig")).toBe(signed);
});

test("a signer that waits for a person is stopped, and the commit is unsigned", async () => {
  const made = await withWork();
  writeFileSync(`${made.home}/signer`, `#!/bin/sh\n${HANG}\n`, { mode: 0o755 });
  made.sh(made.worktree, "git config gpg.program ~/signer; git config commit.gpgSign true");
  movableClock();
  const remarks = done(made.worktree);
  const isRunning = await hanging(made);
  vi.advanceTimersByTime(SIGNING_LIMIT_MS);
  expect([await remarks, isRunning()]).toEqual([expect.stringContaining("unsigned"), false]);
});

test.each(["the signal", "its time limit"])("a hook that hangs is stopped by %s, with its descendants", async (by) => {
  const made = await withWork();
  made.hook("pre-commit", HANG);
  movableClock();
  const stop = new AbortController();
  const result = commitWork(made.worktree, "Do the work", stop.signal);
  const isRunning = await hanging(made);
  if (by === "the signal") stop.abort();
  else vi.advanceTimersByTime(TIME_LIMIT_MS);
  expect([(await result).problem, isRunning()]).toEqual([expect.stringContaining("It was stopped"), false]);
  made.hook("pre-commit", "exit 0");
  await done(made.worktree);
});

test("unfinished work waits only briefly for a hook", async () => {
  const made = await withWork();
  made.hook("pre-commit", HANG);
  movableClock();
  const remarks = keepWork(made.worktree, "Unfinished");
  await hanging(made);
  vi.advanceTimersByTime(KEEP_LIMIT_MS);
  expect((await remarks).join()).toContain("left uncommitted");
  expect(read(made.worktree.root, "work.txt")).toBe("work\n");
});
