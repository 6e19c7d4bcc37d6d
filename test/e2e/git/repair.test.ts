import { existsSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { changeOf, keepWork, setAside } from "../../../src/agent/git/commit.ts";
import { git } from "../../support/scratch.ts";
import { claim, committed, done, keptRefIn, project, read } from "./support.ts";

/** A todo in its turn. The checkout's `main` has since changed README.md, and the user has a branch and a stash. */
async function turn() {
  const made = project();
  const worktree = await made.enter();
  made.sh(made.checkout, "git branch theirs; save README.md main; echo mine > README.md; git stash -q");
  const usersRefs = () => made.sh(made.checkout, "git rev-parse main theirs; git status --porcelain");
  return { ...made, worktree, usersRefs, agent: (script) => made.sh(worktree, script) };
}

const GIT_DIR = "$(git rev-parse --git-dir)";

test.each([
  ["makes a branch", "save a 1; git checkout -qb feature; save b 2; echo 3 > c"],
  ["detaches HEAD", "save a 1; git checkout -q --detach; save b 2; echo 3 > c"],
  ["works on from an older commit", "save a 1; git checkout -q HEAD~; save b 2; echo 3 > c"],
  ["edits on the user's branch", "save a 1; save b 2; git checkout -q theirs; echo 3 > c"],
  ["makes an orphan branch", "save a 1; git checkout -q --orphan fresh; echo 2 > b; echo 3 > c"],
  ["commits on an orphan branch", "save a 1; git checkout -q --orphan fresh; save b 2; echo 3 > c"],
  ["renames the branch", "save a 1; git branch -m renamed; save b 2; echo 3 > c"],
  ["deletes the branch", "save a 1; save b 2; git update-ref -d refs/heads/loopgate/ship/one; echo 3 > c"],
  ["leaves a bisect", "save a 1; save b 2; git bisect start HEAD HEAD~2; echo 3 > c"],
  [
    "leaves a rebase that stopped to edit",
    "save a 1; save b 2; GIT_SEQUENCE_EDITOR='sed -i.old 1s/pick/edit/' git rebase -qi HEAD~2; echo 3 > c",
  ],
  [
    "leaves lock files",
    `save a 1; save b 2; echo 3 > c; cd ${GIT_DIR}; touch index.lock HEAD.lock ../../refs/heads/loopgate/ship/one.lock`,
  ],
  ["deletes the index", `save a 1; save b 2; echo 3 > c; rm ${GIT_DIR}/index`],
  ["stashes its work", "save a 1; save b 0; echo 2 > b; echo 3 > c; git stash -qu"],
  [
    "hides edits",
    "save a 0; save b 0; git update-index --skip-worktree a; git update-index --assume-unchanged b; echo 1 > a; echo 2 > b; echo 3 > c",
  ],
  ["deletes the folder", 'save a 1; save b 2; echo 3 > c; git add c; rm -rf "$PWD"'],
  ["moves the worktree", 'save a 1; save b 2; echo 3 > c; git worktree move "$PWD" "$PWD-moved"'],
  [
    "points .git at the checkout",
    'save a 1; echo 2 > b; echo 3 > c; common=$(git rev-parse --git-common-dir); echo "gitdir: $common" > .git',
  ],
  ["replaces .git with a new repository", "save a 1; rm .git; git init -q; save b 2; echo 3 > c"],
])("all the work ends on the todo's branch when the agent %s", async (_, script) => {
  const { worktree, agent, usersRefs, checkout } = await turn();
  const before = usersRefs();
  agent(script);
  await done(worktree);
  expect(committed(worktree)).toEqual({ "README.md": "app", a: "1", b: "2", c: "3" });
  expect((await changeOf(worktree)).files).toEqual(["a", "b", "c"]);
  expect(agent("git status")).not.toMatch(/bisect|rebas/);
  expect(usersRefs()).toBe(before);
  expect(git(checkout, "stash", "list").split("\n").at(-1)).toContain("WIP on main");
});

test("the branch that an agent made is left as it was", async () => {
  const { worktree, agent } = await turn();
  const feature = agent("git checkout -qb feature; save a 1; echo 2 > b; git rev-parse HEAD");
  expect(await done(worktree)).toContain("left on the branch feature");
  expect(agent("git rev-parse feature")).toBe(feature);
});

test("work on two lines that conflict is the agent's to resolve, also in a later turn", async () => {
  const { worktree, agent, enter } = await turn();
  agent("save a first; git checkout -q HEAD~; echo second > a");
  await keepWork(worktree, "Unfinished");
  const later = await enter();
  expect((await claim(later)).problem).toContain("markers remain");
  expect(read(later.root, "a")).toMatch(/second\n=+\nfirst/);
  agent("echo both > a");
  await done(later);
});

test.each(["--merge", "--apply"])(
  "a rebase %s that is stuck on a conflict is undone, and later edits stay",
  async (how) => {
    const { worktree, agent } = await turn();
    agent(`save a 0; save README.md todo; save b 2; git rebase -q ${how} main || true; echo 1 > a; echo 3 > c`);
    const remarks = await done(worktree);
    expect(committed(worktree)).toEqual({ "README.md": "todo", a: "1", b: "2", c: "3" });
    expect(committed(worktree, keptRefIn(remarks))["README.md"]).toContain("<<<<<<<");
  },
);

test("a rebase whose last conflict was resolved is concluded", async () => {
  const { worktree, agent } = await turn();
  agent("save a 1; save README.md todo; git rebase -q main || true; echo both > README.md");
  await done(worktree);
  expect(committed(worktree)).toEqual({ "README.md": "both", a: "1" });
  expect(await changeOf(worktree)).toMatchObject({ base: agent("git rev-parse main"), files: ["README.md", "a"] });
});

test("what a rebase stashed by itself comes back", async () => {
  const { worktree, agent } = await turn();
  agent("save a 0; save README.md todo; echo 1 > a; git rebase -q --autostash main || true");
  await done(worktree);
  expect(committed(worktree)).toEqual({ "README.md": "todo", a: "1" });
});

test("a rebase of the user's branch does not move it", async () => {
  const { worktree, agent, usersRefs } = await turn();
  agent("git checkout -q theirs; save README.md theirs");
  const before = usersRefs();
  agent("git rebase -q main || true; echo both > README.md");
  await done(worktree);
  expect(usersRefs()).toBe(before);
});

test.each([
  ["cherry-pick", "save README.md todo; git cherry-pick main"],
  ["revert", "save README.md first; save README.md second; git revert HEAD~"],
  ["merge", "save README.md todo; git merge main"],
])("an unfinished %s is concluded once its markers are gone", async (_, script) => {
  const { worktree, agent } = await turn();
  agent(`${script} || true`);
  expect((await claim(worktree)).problem).toContain("markers remain");
  agent("echo both > README.md");
  await done(worktree);
  expect([committed(worktree), agent("git status")]).toEqual([
    { "README.md": "both" },
    expect.not.stringMatching(/currently/),
  ]);
});

test("a stash that the agent worked on after is named once, and not restored", async () => {
  const { worktree, agent } = await turn();
  const stash = agent("echo experiment > README.md; git stash -q; save a 1; git rev-parse --short=12 stash");
  expect(await done(worktree)).toContain(`git stash apply ${stash}`);
  expect([await done(worktree), committed(worktree)]).toEqual(["", { "README.md": "app", a: "1" }]);
});

test.each([
  ["a reset", "save a 1; git reset -q --hard HEAD~"],
  ["being left on another branch", "git checkout -qb side; save a 1; git checkout -q -"],
])("a commit lost by %s is kept and named, once", async (_, script) => {
  const { worktree, agent } = await turn();
  agent(script);
  const remarks = await done(worktree);
  expect(remarks).toContain('"Write a"');
  expect([committed(worktree, keptRefIn(remarks)).a, await done(worktree)]).toEqual(["1", ""]);
});

test("an earlier turn's commit that is reset away is kept, also with no reflog", async () => {
  const { worktree, agent } = await turn();
  agent("echo 1 > a");
  await keepWork(worktree, "Unfinished");
  agent("git reset -q --hard HEAD~; git reflog expire --expire=all --all");
  expect(committed(worktree, keptRefIn(await done(worktree))).a).toBe("1");
});

test("amending and rebasing lose nothing, and get no remark", async () => {
  const { worktree, agent } = await turn();
  agent("save a 0; echo 1 > a; git commit -qa --amend -m Better; git rebase -q main");
  expect(await done(worktree)).toBe("");
  expect((await changeOf(worktree)).files).toEqual(["a"]);
});

test("a worktree and a branch that are both gone come back as the last turn left them", async () => {
  const { worktree, agent, sh, checkout } = await turn();
  agent("echo 1 > a");
  await keepWork(worktree, "Unfinished");
  sh(checkout, `git worktree remove ${worktree.root}; git branch -qD ${worktree.branch}`);
  expect(await done(worktree)).toContain("had been deleted");
  expect(read(worktree.root, "a")).toBe("1\n");
});

test.each([
  ["with no commit", "echo 1 > a"],
  ["with a commit", "save a 1"],
  ["that the agent has committed", "save a 1; cd ..; git add app; git commit -qm App"],
])("the files of a nested repository %s are committed as files", async (_, script) => {
  const { worktree, agent } = await turn();
  agent(`git init -q app; cd app; ${script}`);
  const [, history] = /moved to (\S+)\./.exec(await done(worktree));
  expect([committed(worktree)["app/a"], existsSync(`${history}/HEAD`)]).toEqual(["1", true]);
});

test("a worktree inside the worktree is not committed", async () => {
  const { worktree, agent } = await turn();
  agent("git worktree add -q inner");
  expect((await claim(worktree)).problem).toContain("inner/ is another git worktree");
});

test("what a sparse checkout leaves out is not taken for deleted, and new files outside it are committed", async () => {
  const { checkout, enter, sh } = project({ "in/a": "1", "out/b": "2" });
  sh(checkout, "git sparse-checkout set in");
  const worktree = await enter();
  sh(worktree, "test ! -e out; mkdir new; echo 3 > new/c");
  await done(worktree);
  expect(committed(worktree)).toEqual({ "in/a": "1", "out/b": "2", "new/c": "3" });
});

test("keeping work does not throw, even when the repository is gone", async () => {
  const { worktree, checkout } = await turn();
  rmSync(`${checkout}/.git/objects`, { recursive: true });
  expect(await keepWork(worktree, "Unfinished")).toEqual([expect.stringContaining(worktree.root)]);
});

test.each([
  ["leaves files", "echo 1 > a; echo edited > README.md"],
  ["commits", "save a 1"],
  ["commits and looks at another branch", "save a 1; git checkout -q theirs"],
  ["stashes", "echo 1 > a; git stash -qu"],
  ["ignores its own file", "echo a > .gitignore; echo 1 > a"],
])("the changes of a reviewer who %s are set aside", async (_, script) => {
  const { worktree, agent } = await turn();
  const head = agent("git rev-parse HEAD");
  expect(await setAside(worktree)).toBeNull();
  agent(script);
  const refs = (await setAside(worktree)).match(/refs\/[\w/]+/g);
  expect(refs.map((ref) => committed(worktree, ref).a)).toContain("1");
  expect(agent("git rev-parse HEAD; git status --porcelain --branch")).toBe(`${head}\n## ${worktree.branch}`);
  expect(await setAside(worktree)).toBeNull();
});

test("a reviewer who only looks at an older commit has changed nothing", async () => {
  const { worktree, agent } = await turn();
  agent("echo 1 > a");
  await done(worktree);
  agent("git checkout -q HEAD~");
  expect([await setAside(worktree), read(worktree.root, "a")]).toEqual([null, "1\n"]);
});
