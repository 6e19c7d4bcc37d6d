/** What the runner leaves with the service: the diff, the logs, the transcript, and the commits for a peer. */
import { expect, test } from "vitest";
import { git } from "../../support/scratch.ts";
import { serviceForFile } from "../../support/story.ts";
import { CHECK, filesAt, landingStory } from "./support.ts";

const loopgate = serviceForFile();

test("a review has the diff, the passing check's log and the transcript, with secrets masked in all three", async () => {
  const { handIn, read, fileOf, owner, agentClone, goal } = await landingStory(loopgate);
  const key = `ghp_${"a1".repeat(18)}`;
  const todo = await handIn(
    `echo "Using $DEPLOY_SECRET"; printf 'one\\ntoken = ${key}\\npass = %s\\n' "$DEPLOY_SECRET" > config.txt; rm README.md`,
    {},
    { env: { DEPLOY_SECRET: "p@ss(word) 123" }, flags: ["--check", 'tests=echo "14 pass with $DEPLOY_SECRET"'] },
  );

  const revision = git(agentClone, "rev-parse", `loopgate/${goal}/${todo}`);
  expect((await read(todo)).change).toMatchObject({ revision, files: 2, added: 3, removed: 1, landing: "waiting" });
  expect(await fileOf(todo, "changes.diff")).toContain("+one\n+token = [secret]\n+pass = [secret]\n");
  expect(await fileOf(todo, "check.log")).toBe('14 pass with [secret]\n\nThe check "tests" passed.\n');
  expect(await fileOf(todo, "transcript.md")).toMatch(/ {4}Using \[secret\]\n\n- 0:\d\d The check "tests" passed/);
  const [gate] = (await owner("gate.list", { status: "open" })).gates;
  const { review } = await owner("review.get", { gate: gate.id });
  expect(review.diff.warnings).toEqual([{ kind: "secrets", count: 1, paths: ["config.txt"] }]);
  expect(review.attachments.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["changes.diff", "check.log", "transcript.md"]),
  );
});

test("a check that prints 50 MB leaves a log with its start and its end", async () => {
  const { handIn, fileOf } = await landingStory(loopgate);
  const flood =
    "tests=echo first; yes 'a line of a noisy test run, fifty characters long' | head -n 1000000; echo last";
  const log = await fileOf(await handIn("touch a", {}, { flags: ["--check", flood] }), "check.log");
  expect(log).toMatch(/^first\n.*\n\[\d+ characters are left out here\.\]\n.*\nlast\n/s);
  expect(log.length).toBeLessThan(2_100_000);
});

test("peers in two clones that cannot push take turns on one todo, and the diff is all of their work and nothing else", async () => {
  const { addTodo, turn, clone, colleagueWrites, agent, owner, read } = await landingStory(loopgate);
  const peer = { cwd: clone({ mayPush: false }), agent: await agent() };
  const todo = await addTodo({ check: "tests" });
  const goOn = "loopgate turn finish --outcome continue --summary 'More to do'";

  await turn(`echo 1 > first; ${goOn}`);
  colleagueWrites({ theirs: "x\n" });
  await turn(`test -f first; echo 2 > second; ${goOn}`, peer);
  await turn("test -f second; echo 3 > third");

  expect((await read(todo)).status).toBe("done");
  const { diff } = (await owner("review.get", { todo })).review;
  expect(diff.listed.map(({ path }) => path)).toEqual(["first", "second", "third"]);
});

test("a new worktree starts from the remote's branch as it now is, and the checkout stays as it was", async () => {
  const { handIn, read, colleagueWrites, agentClone } = await landingStory(loopgate);
  colleagueWrites({ theirs: "x\n" });
  const { change } = await read(await handIn("cp theirs ours"));
  expect(change.files).toBe(1);
  expect([filesAt(agentClone, change.revision), filesAt(agentClone)]).toEqual([
    ["README.md", "ours", "theirs"],
    ["README.md"],
  ]);
});

test("a dependency comes from another clone at the commit that was handed in, and a reviewer there sees the work", async () => {
  const { accepted, addTodo, turn, clone, agent, read, note, agentClone, goal } = await landingStory(loopgate);
  const first = await accepted("echo 1 > first");
  const worktree = git(agentClone, "worktree", "list").split("\n")[1].split(" ")[0];
  git(worktree, "rm", "--quiet", "README.md");
  git(worktree, "commit", "--quiet", "--message", "After the yes");

  const second = await addTodo({ depends_on: [first], review: "agent", check: "tests" });
  await turn("test -f README.md; cp first second");
  const { change } = await read(second);
  expect(change.files).toBe(1);

  const reviewer = { cwd: clone(), agent: await agent(), flags: ["--check", CHECK] };
  await turn("test -f second; git rev-parse HEAD > $OUT/reviewed", reviewer);
  expect([note("reviewed"), (await read(second)).status]).toEqual([change.revision, "done"]);
  expect(note("prompt")).toContain(
    `git diff ${git(agentClone, "rev-parse", `loopgate/${goal}/${first}^`)} ${change.revision}`,
  );
});

test("a remote that cannot be reached costs a warning, and not the turn", async () => {
  const { addTodo, turn, read, agentClone } = await landingStory(loopgate);
  git(agentClone, "remote", "set-url", "origin", "/dev/null/gone");
  const todo = await addTodo();
  expect(await turn("touch a")).toContain("Warning: main could not be fetched from origin");
  expect((await read(todo)).change.files).toBe(1);
});
