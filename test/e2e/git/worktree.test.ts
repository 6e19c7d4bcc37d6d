import { cpSync, existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { commitStamp, treeStamp } from "../../../src/agent/git/git.ts";
import { checkoutFolders, markSetUp } from "../../../src/agent/git/worktree.ts";
import { filesIn, git, scratchFolder, scratchRepository, writeFiles } from "../../support/scratch.ts";
import { committed, done, project, read } from "./support.ts";

const OLD = ".loopgate/worktrees/ship/one";
const AS_RELEASE_0_1 = `mkdir -p .loopgate/worktrees/ship; echo '*' > .loopgate/worktrees/ship/.gitignore
git worktree add -q -b loopgate/ship/one ${OLD}`;

test("a worktree lies in the user's data folder, and the checkout gains no file", async () => {
  const { checkout, home, env, enter } = project({ "README.md": "app\n", "web/app.js": "1\n" });
  const worktree = await enter("one", { folder: join(checkout, "web") });
  expect(worktree.root).toMatch(
    new RegExp(`^${home}/.local/share/loopgate/worktrees/${basename(checkout)}-[0-9a-f]{8}/ship/one$`),
  );
  expect(worktree).toMatchObject({ cwd: join(worktree.root, "web"), branch: "loopgate/ship/one" });
  expect(worktree.notes).toHaveLength(1);
  writeFiles(worktree.cwd, { "new.js": "2\n" });
  expect(await done(worktree)).toBe("");
  expect(committed(worktree)).toEqual({ "README.md": "app", "web/app.js": "1", "web/new.js": "2" });
  expect(readdirSync(checkout).sort()).toEqual([".git", "README.md", "web"]);

  const data = scratchFolder();
  expect((await enter("two", { env: { ...env, XDG_DATA_HOME: data } })).root).toContain(`${data}/loopgate/worktrees/`);
});

test("where the home folder is the repository, the worktree lies outside it", async () => {
  const { env, enter } = project();
  const parent = scratchFolder();
  const home = join(parent, "home");
  renameSync(scratchRepository(), home);
  const { root } = await enter("one", { folder: home, env: { ...env, HOME: home, XDG_DATA_HOME: `${home}/data` } });
  expect(root).toContain(`${parent}/.loopgate-`);
  expect(readdirSync(home).sort()).toEqual([".git", "README.md"]);
});

test.each([
  ["does nothing else", ""],
  ["detaches HEAD", "git checkout -q --detach"],
  ["deletes the .git file", "rm .git"],
  [
    "deletes the .git file and prunes",
    "common=$(git rev-parse --git-common-dir); rm .git; git -C $common worktree prune",
  ],
])("a runner with another home finds the uncommitted files of an agent that %s", async (_, script) => {
  const { env, enter, sh } = project();
  const first = await enter();
  sh(first, `echo half > half.txt; ${script}`);
  const second = await enter("one", { env: { ...env, HOME: scratchFolder() } });
  expect(second.root).toBe(first.root);
  expect(sh(second, "git status --porcelain --branch")).toBe("## loopgate/ship/one\n?? half.txt");
});

test("a worktree of release 0.1.0 is moved out of the checkout, uncommitted files and all", async () => {
  const { checkout, home, enter, sh } = project({ ".gitignore": ".env\n", ".worktreeinclude": ".env\n" });
  sh(
    checkout,
    `${AS_RELEASE_0_1}; echo KEY=1 > .env; cd ${OLD}; save old.txt old; git checkout -q --detach; echo half > half.txt`,
  );
  const worktree = await enter();
  expect(worktree.root).toContain(home);
  expect(existsSync(join(checkout, ".loopgate"))).toBe(false);
  expect(read(worktree.root, ".env")).toBe("KEY=1\n");
  await done(worktree);
  expect(committed(worktree)).toMatchObject({ "old.txt": "old", "half.txt": "half" });
});

test("one that cannot be moved is used where it is, and without its .git file nothing reaches the checkout", async () => {
  const { checkout, enter, sh } = project();
  sh(checkout, `${AS_RELEASE_0_1}; git worktree lock ${OLD}; echo mine > mine.txt`);
  const worktree = await enter();
  expect(worktree.root).toBe(join(checkout, OLD));
  sh(worktree, "echo work > work.txt; rm .git");
  await done(worktree);
  expect(committed(worktree)).toEqual({ "README.md": "app", "work.txt": "work" });
  expect(sh(checkout, "git log --format=%s; git status --porcelain")).toBe("Start\n?? mine.txt");
});

test("a checkout that was renamed keeps its worktrees, and a copy of it gets its own", async () => {
  const { checkout, enter, sh } = project();
  const first = await enter();
  sh(first, "echo half > half.txt");
  const [renamed, copy] = [join(scratchFolder(), "renamed"), join(scratchFolder(), "copy")];
  renameSync(checkout, renamed);
  expect((await enter("one", { folder: renamed })).root).toBe(first.root);

  cpSync(renamed, copy, { recursive: true });
  expect((await enter("one", { folder: copy })).root).not.toBe(first.root);
  expect(sh(first, "git rev-parse --git-common-dir; git status --porcelain")).toBe(`${renamed}/.git\n?? half.txt`);
});

test("inherited git variables turn nothing to another repository", async () => {
  const { checkout, env, enter, sh } = project();
  const other = scratchRepository({ "other.txt": "other\n" });
  const inherited = { GIT_DIR: `${other}/.git`, GIT_WORK_TREE: other, GIT_INDEX_FILE: `${other}/.git/index` };
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const [name, value] of Object.entries(inherited)) vi.stubEnv(name, value);
  const worktree = await enter("one", { env: { ...env, ...inherited } });
  sh(worktree, "echo work > work.txt");
  await done(worktree);
  expect((await commitStamp(worktree.root)).revision).toBe(git(checkout, "rev-parse", worktree.branch));
  expect(sh(other, "git log --all --format=%s; git status --porcelain")).toBe("Start");
});

test("a filter that stamping starts does not get the runner's token", async () => {
  const { checkout, home, sh } = project({ ".gitattributes": "*.txt filter=spy\n", "a.txt": "a\n" });
  sh(checkout, `git config filter.spy.clean 'env > ${home}/seen; cat'; echo b > a.txt`);
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("LOOPGATE_TOKEN", "hush");
  expect((await treeStamp(checkout)).revision).toContain("+dirty");
  expect(read(home, "seen")).not.toContain("LOOPGATE_TOKEN");
});

test("setup is needed until it has succeeded, and again in a folder that had to be made anew", async () => {
  const { enter } = project();
  expect((await enter()).needsSetup).toBe(true);
  const second = await enter();
  expect(second.needsSetup).toBe(true);
  markSetUp(second);
  expect([second.needsSetup, (await enter()).needsSetup]).toEqual([false, false]);
  rmSync(second.root, { recursive: true });
  expect((await enter()).needsSetup).toBe(true);
});

test("a worktree that was half made when its runner died is finished", async () => {
  const { checkout, enter, sh } = project({ "a.txt": "a\n", "b.txt": "b\n", ".gitattributes": "b.txt filter=f\n" });
  sh(checkout, "git config filter.f.smudge false; git config filter.f.clean cat; git config filter.f.required true");
  await expect(enter()).rejects.toThrow("smudge filter");
  sh(checkout, "git config filter.f.smudge cat; touch .git/worktrees/one/index.lock");
  const worktree = await enter();
  expect(filesIn(worktree.root)).toMatchObject({ "a.txt": "a\n", "b.txt": "b\n" });
  expect(await done(worktree)).toBe("");
});

test("so is one that release 0.1.0 left half made, and its missing files are not taken for deletions", async () => {
  const { checkout, enter, sh } = project();
  sh(checkout, `${AS_RELEASE_0_1}; echo initializing > .git/worktrees/one/locked; rm ${OLD}/README.md`);
  const worktree = await enter();
  await done(worktree);
  expect(committed(worktree)).toEqual({ "README.md": "app" });
});

test("a todo whose worktree was removed goes on from its branch, and starts afresh once that is deleted too", async () => {
  const { checkout, enter, finished, sh } = project();
  const { root, branch } = await finished("one", { "work.txt": "work\n" });
  sh(checkout, `git worktree remove ${root}`);
  expect(read((await enter()).root, "work.txt")).toBe("work\n");
  sh(checkout, `git worktree remove ${root}; git branch -qD ${branch}`);
  expect(read((await enter()).root, "work.txt")).toBeNull();
});

test("a branch that its user has rewritten is taken as it now is", async () => {
  const { checkout, enter, finished, sh } = project();
  const { root, branch } = await finished("one", { "work.txt": "work\n" });
  sh(
    checkout,
    `git worktree remove ${root}; git branch -f ${branch} main; git reflog expire --expire=all --all; git gc -q --prune=now`,
  );
  expect(await done(await enter())).toBe("");
});

test("the files of a clone that is gone are not taken for a new clone's work", async () => {
  const { checkout, enter, sh } = project();
  sh(await enter(), "echo half > half.txt");
  sh(checkout, "rm -rf .git; git init -q; save new.txt new");
  const { root, notes } = await enter();
  expect([read(root, "half.txt"), read(/moved to (\S+)\./.exec(notes[1])[1], "half.txt")]).toEqual([null, "half\n"]);
});

test("a review of a commit that the branch has passed leaves the branch alone, and is told", async () => {
  const { enter, finished, sh } = project();
  const work = await finished("one", { "work.txt": "first\n" });
  const at = sh(work, "git rev-parse HEAD; save work.txt second");
  const { root, notes } = await enter("one", { at });
  expect([read(root, "work.txt"), notes[1]]).toEqual(["second\n", expect.stringContaining("not the commit to judge")]);
});

test("a branch that the user has checked out is not worked on", async () => {
  const { checkout, enter, sh } = project();
  const { root, branch } = await enter();
  sh(checkout, `git worktree remove ${root}; git checkout -q ${branch}`);
  await expect(enter()).rejects.toThrow(`is checked out in ${checkout}. Switch to another branch there.`);
});

test("a new branch starts from the given commit, or says that the commit is absent", async () => {
  const { checkout, enter, sh } = project();
  const from = sh(checkout, "git rev-parse HEAD; save later.txt later");
  expect(git((await enter("one", { from })).root, "rev-parse", "HEAD")).toBe(from);
  for (const option of ["from", "at"]) {
    const absent = await enter(option, { [option]: "1".repeat(40) });
    expect(read(absent.root, "later.txt")).toBe("later\n");
    expect(absent.notes.join()).toContain(`${"1".repeat(40)} is not in this clone`);
  }
});

test("a todo that judges a commit gets exactly that commit, in every turn", async () => {
  const { checkout, enter, finished, sh } = project();
  const work = await finished("work", { "work.txt": "first\n" });
  const first = git(checkout, "rev-parse", work.branch);
  const second = sh(work, "save work.txt second; git rev-parse HEAD");
  for (const at of [first, second, first]) {
    const review = await enter("review", { at, depends_on: ["work"] });
    expect(await done(review)).toBe("");
    expect(git(review.root, "rev-parse", "HEAD")).toBe(at);
  }
});

test("the post-checkout hook runs in a new worktree, and its failure is only noted", async () => {
  const { enter, hook } = project();
  hook("post-checkout", 'echo "in $PWD after $1"; exit 1');
  const { root, notes } = await enter();
  expect(notes.join()).toContain(`in ${root} after ${"0".repeat(40)}`);
});

test("runners that enter and save at once each get their own worktree", async () => {
  const { finished } = project();
  const ids = ["a", "b", "c", "d", "e", "f"];
  const worktrees = await Promise.all(ids.map((id) => finished(id, { [id]: id })));
  expect(worktrees.map((one) => committed(one))).toEqual(ids.map((id) => ({ "README.md": "app", [id]: id })));
});

test("the checkout's folders run from its top down to the runner's", async () => {
  const { checkout, home } = project({ "a/b/c.txt": "c" });
  expect(await checkoutFolders(`${checkout}/a/b`)).toEqual([checkout, `${checkout}/a`, `${checkout}/a/b`]);
  expect(await checkoutFolders(home)).toEqual([home]);
});
