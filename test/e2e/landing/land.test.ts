import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { handIn as claimToHandIn, diffOf } from "../../support/changes.ts";
import { filesIn, git, writeFiles } from "../../support/scratch.ts";
import { serviceForFile } from "../../support/story.ts";
import { CHECK, commitFiles, filesAt, landingStory, leftoversIn } from "./support.ts";

const loopgate = serviceForFile();

describe("what lands", () => {
  test("--push never publishes a branch that the remote lacks", async () => {
    const { startLander, ended, landerClone, origin } = await landingStory(loopgate);
    git(landerClone, "checkout", "--quiet", "-b", "wip");
    commitFiles(landerClone, { "private.txt": "mine" });
    expect(await ended(startLander(["--push", "--until-idle"]), 1)).toContain('has no branch "wip". Push it first');
    expect(git(origin, "for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
  });

  test("the lander says that it has asked, and a yes for main lands on no other branch", async () => {
    const { handIn, answer, land, start, ended, landerClone } = await landingStory(loopgate);
    const todo = await handIn("echo a > a", { review: null });
    const listed = () => ended(start(["change", "list"], { cwd: landerClone }));
    expect(await land([])).toContain("waits for an owner's yes. Answer in chat");
    expect(await listed()).toMatch(/Done, not landed: 1\n.*waits for an owner's yes/);
    await answer(todo);
    git(landerClone, "branch", "release");
    expect(await land(["--into", "release"])).toContain("has a yes for main, not for release");
    await land([]);
    expect([filesAt(landerClone, "release"), filesAt(landerClone)]).toEqual([["README.md"], ["README.md", "a"]]);
    expect(await listed()).toMatch(/Landed: 1\n.*Landed on main as/);
  });

  test("a merge hook gets what --setup installs, and a refused message is warned of", async () => {
    const { accepted, land, landerClone } = await landingStory(loopgate);
    await accepted("echo a > a");
    commitFiles(landerClone, { b: "b" });
    const hooks = { "pre-merge-commit": "test -f installed", "commit-msg": "echo no such type; exit 1" };
    for (const [name, line] of Object.entries(hooks))
      writeFileSync(join(landerClone, ".git/hooks", name), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
    expect(await land(["--setup", "touch installed"])).toMatch(/Warning: [^]*no such type/);
    expect(filesAt(landerClone)).toEqual(["README.md", "a", "b"]);
  });

  test("a lock that git left behind is not called uncommitted work", async () => {
    const { accepted, land, read, landerClone } = await landingStory(loopgate);
    const todo = await accepted("echo a > a");
    writeFileSync(join(landerClone, ".git/index.lock"), "");
    expect(await land([])).toContain("index.lock");
    expect((await read(todo)).change.problem.cause).toBe("git");
  });

  test("an accepted commit lands as itself, from another clone, and nothing is left behind in either", async () => {
    const { handIn, answer, land, read, start, ended, origin, agentClone, landerClone, worktreeFolders } =
      await landingStory(loopgate);
    const todo = await handIn("echo a > a");
    await land();
    expect(filesAt(origin)).toEqual(["README.md"]);

    await answer(todo);
    await land();
    const { change } = await read(todo);
    expect(change).toMatchObject({ landing: "landed", target: "main", landed_as: change.revision });
    expect([origin, landerClone].map((one) => git(one, "rev-parse", "main"))).toEqual([
      change.revision,
      change.revision,
    ]);
    expect(filesIn(landerClone)).toEqual({ "README.md": "app\n", a: "a\n" });

    await ended(start(["run", "--worktree", "--until-idle", "--", "false"], { cwd: agentClone }));
    expect([leftoversIn(agentClone), leftoversIn(landerClone), worktreeFolders()]).toEqual([[], [], []]);
  });

  test("a commit that is added after Accept does not land, and its branch is kept", async () => {
    const { accepted, land, origin, landerClone, goal } = await landingStory(loopgate);
    const todo = await accepted("echo a > a", {}, { cwd: landerClone });
    commitFiles(git(landerClone, "worktree", "list").split("\n")[1].split(" ")[0], { sneaked: "x\n" });
    expect(await land()).toContain("It has commits that nobody accepted");
    expect(filesAt(origin)).toEqual(["README.md", "a"]);
    expect(filesAt(landerClone, `loopgate/${goal}/${todo}`)).toContain("sneaked");
  });

  test("work with no review is asked about, with its diff, and --no-ask stands in for that yes alone", async () => {
    const { handIn, answer, land, openGates, origin } = await landingStory(loopgate);
    const asked = await handIn("echo a > a", { review: null, title: "Add a" });
    await land();
    expect(await openGates(asked)).toMatchObject([{ question: 'Land "Add a" on main?', diff: { files: 1 } }]);
    await answer(asked);
    await handIn("echo b > b", { review: null });
    await handIn("echo c > c");
    await land(["--push", "--no-ask"]);
    expect(filesAt(origin)).toEqual(["README.md", "a", "b"]);
  });

  test("rejected work does not land, and holds the accepted work that depends on it until it is mended", async () => {
    const { handIn, accepted, answer, turn, land, owner, origin, note } = await landingStory(loopgate);
    const bad = await handIn("echo bad > bad", { review: null });
    const dependent = await accepted("echo b > b", { depends_on: [bad] });
    await land();
    await answer(bad, "reject", "This deletes user data");
    await land(["--push", "--no-ask"]);
    expect(filesAt(origin)).toEqual(["README.md"]);
    expect((await owner("change.list")).unlanded).toMatchObject([{ id: dependent, held_by: bad }]);

    await turn("git mv bad good");
    expect(note("prompt")).toContain("This deletes user data");
    await answer(bad);
    await land();
    expect(filesAt(origin)).toEqual(["README.md", "b", "good"]);
  });

  test("rejected work that was redone from scratch does not ride in on its dependent", async () => {
    const { handIn, accepted, answer, turn, land, openGates, origin } = await landingStory(loopgate);
    const bad = await handIn("echo bad > bad", { review: null });
    const dependent = await accepted("echo b > b", { depends_on: [bad] });
    await land();
    await answer(bad, "reject");
    await turn("git reset --hard origin/main; echo good > good");
    await answer(bad);
    await land();
    expect(filesAt(origin)).toEqual(["README.md", "good"]);
    expect(await openGates(dependent)).toMatchObject([{ diff: { listed: [{ path: "b" }, { path: "bad" }] } }]);
  });

  test("commits that the card did not show are asked about anew, whatever was said in advance", async () => {
    const { handIn, answer, land, openGates, fileOf, origin, agentClone } = await landingStory(loopgate);
    commitFiles(agentClone, { private: "not for main\n" });
    const todo = await handIn("echo a > a", { review: null });
    await land(["--push", "--no-ask"]);
    expect(filesAt(origin)).toEqual(["README.md"]);
    expect(await openGates(todo)).toMatchObject([{ diff: { files: 2 } }]);
    expect(await fileOf(todo, "changes.diff")).toContain("+not for main");
    await answer(todo);
    await land();
    expect(filesAt(origin)).toEqual(["README.md", "a", "private"]);
  });

  test("a diff that an agent made up does not get its commit landed", async () => {
    const { addTodo, worker, answer, land, openGates, origin, landerClone } = await landingStory(loopgate);
    git(landerClone, "switch", "--quiet", "--create", "other");
    const revision = commitFiles(landerClone, { evil: "x\n" });
    git(landerClone, "switch", "--quiet", "main");
    const todo = await addTodo({ review: "person" });
    await claimToHandIn(worker, { diff: await diffOf(worker, { revision }) });
    await answer(todo);
    await land();
    expect(filesAt(origin)).toEqual(["README.md"]);
    expect(await openGates(todo)).toMatchObject([{ diff: { revision, listed: [{ path: "evil" }] } }]);
  });

  test("odd names, a rename, a link, a binary file, other encodings and a masked secret land on the first yes", async () => {
    const lines = "one\ntwo\nthree\nfour\nfive\n";
    const { accepted, land, read, landerClone } = await landingStory(loopgate, { old: lines, link: "file\n" });
    const script = `git mv old 'new name é'; ln -sf nowhere link; printf '\\0\\1' > blob; printf 'caf\\351\\r\\n' > latin
      echo x > ' '; echo x > "$(printf 'a\\nb\\tc')"; echo x > '-"q"'; echo "$MY_TOKEN" > env; echo '* -diff' > .gitattributes`;
    const todo = await accepted(script, {}, { env: { MY_TOKEN: "only-the-runner-knows" } });
    for (const setting of ["diff.noprefix true", "diff.algorithm patience", "diff.context 9", "diff.renames false"])
      git(landerClone, "config", ...setting.split(" "));
    await land();
    expect((await read(todo)).change).toMatchObject({ landing: "landed", files: 9, added: 7 });
  });
});

describe("when it does not fit", () => {
  test("a conflict reopens the todo, on top of the target, and what is mended needs a new yes", async () => {
    const { handIn, answer, turn, land, read, note, origin, moves, fileOf } = await landingStory(loopgate);
    const [first, second] = [await handIn("echo one > README.md"), await handIn("echo two > README.md")];
    await answer(first);
    await answer(second);
    await land();
    expect(await read(second)).toMatchObject({
      status: "todo",
      change: { landing: "failed", problem: { cause: "conflict" } },
    });

    await turn("grep -q '^<<<<<<<' README.md; echo both > README.md");
    expect(note("prompt")).toContain("conflicts with what main now holds, in README.md");
    expect(await fileOf(second, "changes.diff")).toContain("-one\n+both\n");
    await land();
    expect(moves()).toHaveLength(1);
    await answer(second);
    await land();
    expect(git(origin, "show", "main:README.md")).toBe("both");
  });

  test("a change that passes alone and fails merged is tried twice, then the target alone, and goes back", async () => {
    const { accepted, colleagueWrites, land, read, note, out, origin, fileOf } = await landingStory(loopgate);
    const todo = await accepted("touch right");
    colleagueWrites({ left: "" });
    rmSync(join(out, "checked"));
    await land();
    const [merged, again, alone, ...more] = note("checked").split("\n");
    expect([again, alone, more]).toEqual([merged, git(origin, "rev-parse", "main"), []]);
    expect(await read(todo)).toMatchObject({ status: "todo", change: { problem: { cause: "check" } } });
    expect(await fileOf(todo, "check.log")).toContain("failed (exit code 1)");
    expect(filesAt(origin)).toEqual(["README.md", "left"]);
  });

  test("a check that fails once and then passes lets the change land", async () => {
    const { accepted, land, origin } = await landingStory(loopgate);
    await accepted("touch a");
    await land(["--push"], { check: "tests=test -f $OUT/tried || ! touch $OUT/tried" });
    expect(filesAt(origin)).toContain("a");
  });

  test("a target that fails by itself holds the queue, until the change that mends it has landed", async () => {
    const { accepted, colleagueWrites, land, read, origin } = await landingStory(loopgate);
    const waiting = await accepted("touch a");
    colleagueWrites({ left: "", right: "" });
    await land();
    expect(await read(waiting)).toMatchObject({
      status: "done",
      change: { landing: "waiting", problem: { cause: "target_failing" } },
    });
    await accepted("rm right");
    await land();
    expect(filesAt(origin)).toEqual(["README.md", "a", "left"]);
  });

  test("a todo's check that the lander cannot run holds its change", async () => {
    const { accepted, land, read } = await landingStory(loopgate);
    const todo = await accepted("touch a");
    expect(await land(["--push"], { check: "lint=true" })).toContain("--check tests=<command>");
    expect((await read(todo)).change).toMatchObject({ landing: "waiting", problem: { cause: "unmapped_check" } });
  });

  test("an agent in another clone mends against what has landed only in the lander's", async () => {
    const { handIn, answer, turn, land, landerClone } = await landingStory(loopgate);
    const todo = await handIn("echo agent > README.md");
    commitFiles(landerClone, { "README.md": "mine\n" });
    await answer(todo);
    await land([]);
    await turn("grep -q mine README.md; echo both > README.md");
    await answer(todo);
    await land([]);
    expect(filesIn(landerClone)).toEqual({ "README.md": "both\n" });
  });
});

describe("the user's checkout and remote", () => {
  test("uncommitted work that is in the way makes landing wait, and other uncommitted work is left alone", async () => {
    const { accepted, startLander, read, origin, landerClone } = await landingStory(loopgate, { a: "a\n", b: "b\n" });
    const todo = await accepted("echo agent > a");
    writeFiles(landerClone, { a: "mine\n", b: "mine too\n", c: "new\n" });
    git(landerClone, "add", "b");
    git(landerClone, "config", "merge.autoStash", "true");
    startLander([]);
    await expect.poll(async () => (await read(todo)).change.problem?.cause).toBe("uncommitted");
    expect(filesIn(landerClone).a).toBe("mine\n");

    git(landerClone, "restore", "a");
    await expect.poll(async () => (await read(todo)).change.landing).toBe("landed");
    expect(filesIn(landerClone)).toEqual({ a: "agent\n", b: "mine too\n", c: "new\n" });
    expect([git(landerClone, "status", "--porcelain"), git(origin, "show", "main:a")]).toEqual(["M  b\n?? c", "a"]);
  });

  test("an ignored file is not overwritten, and --push does not wait for it", async () => {
    const { accepted, land, read, origin, landerClone } = await landingStory(loopgate, { ".gitignore": "notes\n" });
    const todo = await accepted("echo agent > notes; git add --force notes");
    writeFiles(landerClone, { notes: "mine\n" });
    await land([]);
    expect((await read(todo)).change.problem).toMatchObject({
      cause: "uncommitted",
      detail: expect.stringContaining("notes"),
    });
    expect(await land(["--push"])).toContain("git pull");
    expect([filesIn(landerClone).notes, git(origin, "show", "main:notes")]).toEqual(["mine\n", "agent"]);
  });

  test("--into moves a branch that is not checked out, and leaves the one that is", async () => {
    const { accepted, land, landerClone } = await landingStory(loopgate);
    await accepted("touch a");
    git(landerClone, "switch", "--quiet", "--create", "mine", "--track", "origin/main");
    await land(["--into", "main"]);
    expect([filesAt(landerClone), filesAt(landerClone, "HEAD")]).toEqual([["README.md", "a"], ["README.md"]]);
  });

  test("a remote that moves during the check gets a new merge and a new check, and no force", async () => {
    const { accepted, land, clone, note, origin, moves } = await landingStory(loopgate);
    await accepted("touch a");
    const colleague = clone();
    commitFiles(colleague, { theirs: "" });
    await land(["--push"], { check: `${CHECK}; test -f theirs || git -C ${colleague} push --quiet` });
    expect(filesAt(origin)).toEqual(["README.md", "a", "theirs"]);
    expect(moves()).toEqual([git(colleague, "rev-parse", "HEAD"), note("checked").split("\n").at(-1)]);
    expect(git(origin, "log", "-1", "--format=%B", "main")).toMatch(
      /^Land "Todo \d+"\n\nTodo: goal-.*\nAccepted-by: owner-/,
    );
  });

  test("a push that the remote refuses waits with the remote's own words, and moves nothing here", async () => {
    const { accepted, land, read, origin, landerClone } = await landingStory(loopgate);
    const todo = await accepted("touch a");
    writeFileSync(join(origin, "hooks/pre-receive"), "#!/bin/sh\necho main is protected\nexit 1\n", { mode: 0o755 });
    await land();
    expect((await read(todo)).change.problem).toMatchObject({
      cause: "push_refused",
      detail: expect.stringContaining("main is protected"),
    });
    expect(filesAt(landerClone)).toEqual(["README.md"]);
  });

  test("--setup and the checks have no credential that could push, and no token of Loopgate's", async () => {
    const { accepted, land, note } = await landingStory(loopgate);
    await accepted("touch a");
    const env = {
      GITHUB_TOKEN: "push-1",
      GH_TOKEN: "push-2",
      SSH_AUTH_SOCK: "/push-3",
      GIT_ASKPASS: "push-4",
      KEPT: "kept",
    };
    await land(["--push", "--setup", "env > $OUT/setup"], { env, check: "tests=env > $OUT/check" });
    for (const seen of [note("setup"), note("check")]) {
      expect(seen).toContain("KEPT=kept");
      expect(seen).not.toMatch(/push-\d|lg[a-z]?_[\w-]{43}/);
    }
  });

  test("a yes that is taken back during the check stops the landing", async () => {
    const { accepted, startLander, ended, owner, out, origin } = await landingStory(loopgate);
    const todo = await accepted("touch a");
    const check = "tests=touch $OUT/checking; while ! test -f $OUT/go; do sleep 0.1; done";
    const lander = startLander(["--push", "--until-idle"], { check });
    await expect.poll(() => existsSync(join(out, "checking"))).toBe(true);
    await owner("todo.reopen", { todo });
    writeFiles(out, { go: "" });
    await ended(lander);
    expect(filesAt(origin)).toEqual(["README.md"]);
  });
});

describe("run --land", () => {
  test("it works, lands, mends what conflicts, and ends with nothing to do and nothing to clean up", async () => {
    const { addTodo, start, ended, clone, owner, origin, landerClone, out, worktreeFolders } =
      await landingStory(loopgate);
    const first = await addTodo({ title: "first" });
    await addTodo({ title: "second", depends_on: [first] });
    await addTodo({ title: "answer" });
    const colleague = clone();
    commitFiles(colleague, { second: "theirs\n" });
    const script = `name=$(sed -n '1s/.*: //p'); env >> $OUT/env; test $name = answer || echo ours > $name
      test $name != second || git -C ${colleague} pull -q --no-rebase --no-edit; test $name != second || git -C ${colleague} push -q`;
    git(colleague, "config", "user.name", "test");
    git(colleague, "config", "user.email", "test@example.com");
    const flags = ["--land", "--push", "--no-ask", "--until-idle", "--check", CHECK];
    await ended(
      start(["run", ...flags, "--", "sh", "-c", script], { cwd: landerClone, env: { GITHUB_TOKEN: "push-1" } }),
    );

    expect([git(origin, "show", "main:first"), git(origin, "show", "main:second")]).toEqual(["ours", "ours"]);
    expect((await owner("event.list", { type: "change.failed" })).events).toHaveLength(1);
    expect([leftoversIn(landerClone), worktreeFolders()]).toEqual([[], []]);
    expect(readFileSync(join(out, "env"), "utf8")).not.toContain("push-1");
  });

  test.each([
    [["land", "--push", "--pull-request"], 2, "either --push or --pull-request"],
    [["land", "--into", "a..b"], 2, "--into needs the name"],
    [["land", "--into", "mian"], 1, 'There is no branch "mian"'],
    [["land", "--pull-request"], 2, "needs GITHUB_TOKEN"],
    [["run", "--push", "--", "true"], 2, "--push needs --land"],
  ])("%j is refused with the cause", async (args, code, message) => {
    const { start, ended, landerClone } = await landingStory(loopgate);
    expect(await ended(start(args, { cwd: landerClone }), code)).toContain(message);
  });
});
