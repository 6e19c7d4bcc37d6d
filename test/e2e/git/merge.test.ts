import { expect, test } from "vitest";
import { changeOf, keepWork } from "../../../src/agent/git/commit.ts";
import { git, writeFiles } from "../../support/scratch.ts";
import { claim, committed, done, project, read } from "./support.ts";

/** The todo `last` depends on todos that each wrote their own name into shared.txt, and into a file of their own. */
async function rivals(ids = ["a", "b"]) {
  const made = project();
  for (const id of ids) await made.finished(id, { "shared.txt": `${id}\n`, [`${id}.txt`]: id });
  const enterLast = () => made.enter("last", { depends_on: ids });
  const lacking = () => git(made.checkout, "branch", "--no-merged", "loopgate/ship/last");
  return { ...made, enterLast, lacking, worktree: await enterLast() };
}

test("a conflict is left in the files, and concluded once the agent has only edited them", async () => {
  const { worktree, lacking } = await rivals();
  expect(worktree.notes.at(-1)).toMatch(/loopgate\/ship\/b, which did not merge cleanly.*shared\.txt/);
  expect(read(worktree.root, "shared.txt")).toContain("<<<<<<<");
  expect((await claim(worktree)).problem).toMatch(/markers remain.*shared\.txt/);
  writeFiles(worktree.root, { "shared.txt": "a\r\n=======\r\nb\r\n" });
  expect((await claim(worktree)).problem).toContain("markers remain");
  writeFiles(worktree.root, { "shared.txt": "a and b\n" });
  await done(worktree);
  expect([committed(worktree)["shared.txt"], lacking()]).toEqual(["a and b", ""]);
});

test("several conflicts are taken one after another, after all that merges cleanly", async () => {
  const { enter, finished } = project();
  for (const id of ["a", "b", "c"]) await finished(id, { "shared.txt": `${id}\n` });
  await finished("d", { "d.txt": "d" });
  const worktree = await enter("last", { depends_on: ["a", "b", "c", "d"] });
  expect([read(worktree.root, "d.txt"), worktree.notes.at(-1)]).toEqual([
    "d",
    expect.stringContaining("After that, loopgate/ship/c"),
  ]);
  writeFiles(worktree.root, { "shared.txt": "ab\n" });
  expect((await claim(worktree)).problem).toContain("loopgate/ship/c, which did not merge cleanly");
  writeFiles(worktree.root, { "shared.txt": "abc\n" });
  await done(worktree);
  expect(git(worktree.root, "branch", "--no-merged")).toBe("");
  expect((await changeOf(worktree)).files).toEqual(["shared.txt"]);
});

test.each(["git merge --abort", "git reset -q --hard main"])(
  "after `%s` the dependency is merged again",
  async (script) => {
    const { worktree, sh, lacking } = await rivals();
    sh(worktree, `${script}; echo work > work.txt`);
    expect((await claim(worktree)).problem).toContain("did not merge cleanly");
    writeFiles(worktree.root, { "shared.txt": "both\n" });
    await done(worktree);
    expect([committed(worktree)["work.txt"], lacking()]).toEqual(["work", ""]);
  },
);

test.each([
  ["does nothing", ":"],
  ["stages them", "git add --all"],
  ["commits them", "git commit -qam Merged"],
  ["renames the file and commits", "git add --all; git mv shared.txt moved.txt; git commit -qm Merged"],
])("markers are still found in a later turn, when the agent %s", async (_, script) => {
  const { worktree, sh, enterLast } = await rivals();
  sh(worktree, `${script}; echo half > half.txt`);
  expect((await keepWork(worktree, "Unfinished")).join()).toContain("left uncommitted");
  const later = await enterLast();
  expect([read(later.root, "half.txt"), later.notes.join()]).toEqual([
    "half\n",
    expect.stringContaining("left a conflict"),
  ]);
  expect((await claim(later)).problem).toContain("markers remain");
});

test("lines that only look like markers do not hold a merge up", async () => {
  const page = (end) => `License\n=======\n\n<<<<<<< yours\n>>>>>>> theirs\n\n1\n2\n3\n${end}\n`;
  const { enter, finished } = project({ "git.md": page("") });
  for (const id of ["a", "b"]) await finished(id, { "git.md": page(id) });
  const worktree = await enter("last", { depends_on: ["a", "b"] });
  expect((await claim(worktree)).problem).toContain("markers remain");
  writeFiles(worktree.root, { "git.md": page("ab") });
  await done(worktree);
});

test("a conflict without markers is named, waits for a claim of done, and counts as the todo's change", async () => {
  const { enter, finished, sh } = project();
  await finished("a", { "README.md": "better\n" });
  sh(await enter("b"), "git rm -q README.md; git commit -qm Remove");
  const worktree = await enter("last", { depends_on: ["a", "b"] });
  expect(worktree.notes.at(-1)).toContain("README.md");
  expect((await keepWork(worktree, "Unfinished")).join()).toContain("A merge is still open");
  await done(worktree);
  expect((await changeOf(worktree)).files).toEqual(["README.md"]);
});

test("a user's preferences for merging do not keep a dependency out", async () => {
  const { checkout, enter, finished, sh } = project();
  for (const id of ["a", "b"]) await finished(id, { [id]: id });
  sh(
    checkout,
    "git config merge.ff only; git config merge.verifySignatures true; git config status.showUntrackedFiles no",
  );
  const worktree = await finished("last", { own: "own" }, { depends_on: ["a", "b"] });
  expect(committed(worktree)).toMatchObject({ a: "a", b: "b", own: "own" });
  expect((await enter("last", { depends_on: ["a", "b"] })).notes).toHaveLength(1);
});

test("a dependency that arrives while files are uncommitted is merged once they are committed", async () => {
  const { enter, finished } = project();
  writeFiles((await enter("last")).root, { "README.md": "mine\n" });
  await finished("a", { a: "a" });
  const worktree = await enter("last", { depends_on: ["a"] });
  expect(worktree.notes.at(-1)).toContain("merging of loopgate/ship/a");
  await done(worktree);
  expect(committed(worktree)).toEqual({ "README.md": "mine", a: "a" });
});

test("a dependency's work that is not on a branch here is named", async () => {
  const { enter } = project();
  const { root } = await enter("a");
  writeFiles(root, { "half.txt": "half" });
  const { notes } = await enter("last", { depends_on: ["a", "elsewhere"] });
  expect(notes.slice(1)).toEqual([expect.stringContaining(": elsewhere."), expect.stringContaining(root)]);
});

test("a todo's change spans its turns, and leaves out the checkout's and its dependencies' work", async () => {
  const { checkout, enter, finished, sh } = project();
  for (const id of ["a", "b"]) await finished(id, { [id]: id });
  const enterLast = () => enter("last", { depends_on: ["a", "b"] });
  const first = await enterLast();
  expect((await changeOf(first)).files).toEqual([]);
  writeFiles(first.root, { first: "1" });
  await keepWork(first, "Unfinished");

  await finished("a", { a: "a again" });
  sh(checkout, "save main.txt main");
  const second = await enterLast();
  sh(second, "git merge -q main; echo 2 > second");
  await done(second);
  const change = await changeOf(second);
  expect(change).toMatchObject({ head: git(checkout, "rev-parse", second.branch), files: ["first", "second"] });
  expect(sh(checkout, `git gc -q --prune=now; git diff --name-only ${change.base} ${change.head}`)).toBe(
    "first\nsecond",
  );

  sh(checkout, `git merge -q ${second.branch}`);
  expect(await changeOf(await enterLast())).toEqual(change);
});

test("the change shows how a conflict was resolved", async () => {
  const { worktree, checkout } = await rivals();
  writeFiles(worktree.root, { "shared.txt": "a\n" });
  await done(worktree);
  const { base, head, files } = await changeOf(worktree);
  expect([files, git(checkout, "diff", base, head)]).toEqual([["shared.txt"], expect.stringContaining("\n-b\n")]);
});

test("the change is measured from where the branch started, whatever the checkout does later", async () => {
  const { checkout, enter, sh } = project();
  const from = sh(checkout, "git checkout -qb feature; save feature.txt f; git rev-parse HEAD; git checkout -q main");
  const worktree = await enter("one", { from });
  sh(worktree, "save work.txt work");
  expect(await changeOf(worktree)).toMatchObject({ base: from, files: ["work.txt"] });
});
