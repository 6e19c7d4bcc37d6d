import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { setAside } from "../../../src/agent/git/commit.ts";
import { git, scratchRepository, writeFiles } from "../../support/scratch.ts";
import { claim, done, keptRefIn, project, read } from "./support.ts";

const LOCAL = "git -c protocol.file.allow=always";

/** The checkout has the submodule `lib`, which has the submodule `deep`. */
function withSubmodules() {
  const made = project();
  const [lib, deep] = [scratchRepository({ "lib.txt": "1\n" }), scratchRepository({ "deep.txt": "deep\n" })];
  made.sh(lib, `${LOCAL} submodule -q add ${deep} deep; git commit -qm Deep`);
  made.sh(
    made.checkout,
    `${LOCAL} submodule -q add ${lib} lib; ${LOCAL} submodule -q update --init --recursive; git commit -qm Lib`,
  );
  return { ...made, lib, deep };
}

test("submodules come from the checkout's own copies, at the recorded commits, with no remote in reach", async () => {
  const { checkout, enter, sh, lib, deep } = withSubmodules();
  sh(join(checkout, "lib"), "save lib.txt unrecorded");
  for (const remote of [lib, deep]) rmSync(remote, { recursive: true });
  const config = read(checkout, ".git/config");
  const worktree = await enter();
  expect([read(worktree.root, "lib/lib.txt"), read(worktree.root, "lib/deep/deep.txt")]).toEqual(["1\n", "deep\n"]);
  expect(git(join(worktree.root, "lib"), "config", "remote.origin.url")).toBe(lib);
  expect([worktree.notes.length, await done(worktree), read(checkout, ".git/config")]).toEqual([1, "", config]);

  rmSync(worktree.root, { recursive: true });
  expect(read((await enter()).root, "lib/deep/deep.txt")).toBe("deep\n");
});

test("one that the checkout lacks comes from its remote, and a failure is noted and tried again", async () => {
  const { checkout, enter, sh } = withSubmodules();
  sh(checkout, "git submodule -q deinit --force lib");
  expect((await enter()).notes.join()).toContain("The submodule lib could not be checked out");
  sh(checkout, "git config --global protocol.file.allow always");
  const worktree = await enter();
  expect(read(worktree.root, "lib/deep/deep.txt")).toBe("deep\n");

  writeFiles(worktree.root, { "lib/lib.txt": "2\n" });
  expect((await claim(worktree)).problem).toContain("would exist only in this worktree");
  expect((await claim(worktree)).problem).toContain("would exist only in this worktree");
});

test("changes inside a submodule are committed, outlast the worktree, and reach a todo that depends on them", async () => {
  const { checkout, enter, sh } = withSubmodules();
  const worktree = await enter();
  sh(worktree, "echo deeper > lib/deep/deep.txt; cd lib; save lib.txt 2");
  const remarks = await done(worktree);
  expect(remarks).toMatch(/submodule lib\/deep has a commit that its remote lacks.*\n.*submodule lib has .* Push it/);
  rmSync(join(checkout, ".git/worktrees"), { recursive: true });

  const next = await enter("two", { depends_on: ["one"] });
  expect([read(next.root, "lib/lib.txt"), read(next.root, "lib/deep/deep.txt")]).toEqual(["2\n", "deeper\n"]);
  await done(next);
  expect(sh(checkout, "git status --porcelain; cat lib/lib.txt")).toBe("1");
});

test("a commit on a submodule's side branch is kept and named", async () => {
  const { checkout, enter, sh } = withSubmodules();
  const worktree = await enter();
  sh(worktree, "cd lib; git checkout -qb side; save side.txt side; git checkout -q --detach HEAD~");
  const remarks = await done(worktree);
  expect(remarks).toContain("This work does not use it");
  expect(git(join(checkout, "lib"), "show", `${keptRefIn(remarks)}:side.txt`)).toBe("side");
});

test("a submodule that an agent's merge left behind is moved on, and not committed backwards", async () => {
  const { checkout, enter, sh } = withSubmodules();
  const worktree = await enter();
  sh(checkout, "(cd lib; save lib.txt 2); git commit -qam Bump");
  sh(worktree, "git merge -q main; echo work > work.txt");
  await done(worktree);
  expect(read(worktree.root, "lib/lib.txt")).toBe("2\n");
});

test("files in a submodule that git can no longer see are a problem", async () => {
  const { enter, sh } = withSubmodules();
  const worktree = await enter();
  sh(worktree, "rm lib/.git; echo 2 > lib/lib.txt");
  expect((await claim(worktree)).problem).toContain("lib is a submodule that is not checked out");
});

test("changes inside a submodule are set aside too", async () => {
  const { enter, sh } = withSubmodules();
  const worktree = await enter();
  sh(worktree, "echo 2 > lib/lib.txt");
  const sentence = await setAside(worktree);
  expect(sentence).toContain("in the submodule lib");
  expect(sh(worktree, `git status --porcelain; git -C lib show ${keptRefIn(sentence)}:lib.txt`)).toBe("2");
});
