import { expect, test } from "vitest";
import { SECRET, sender } from "../../features/github/sender.ts";
import { startGithub } from "../../support/github.ts";
import { git } from "../../support/scratch.ts";
import { serviceForFile } from "../../support/story.ts";
import { filesAt, landingStory } from "./support.ts";

const loopgate = serviceForFile({ env: { GITHUB_WEBHOOK_SECRET: SECRET } });

async function story() {
  const made = await landingStory(loopgate);
  const github = await startGithub(made.origin);
  const publish = (env = {}) => made.land(["--pull-request"], { env: { ...github.env, ...env } });
  /** The stand-ins of all tests number their pull requests from 1, so only a test that ends its own may send this. */
  const webhook = ({ head, html_url, base, merged = false, merge_commit_sha }) =>
    sender(loopgate.url, "acme/app").close(head.sha, { html_url, base, merged, merge_commit_sha });
  return { ...made, github, publish, webhook };
}

test("the accepted commit goes into one pull request, whose merge the webhook marks as landed", async () => {
  const { accepted, publish, webhook, github, read, origin, goal } = await story();
  const todo = await accepted("touch a; echo 'Closes #1, @everyone'", { title: "Add a" });
  await publish();
  await publish();
  const { change } = await read(todo);
  expect(github.pulls).toMatchObject([{ title: "Add a", base: { ref: "main" }, html_url: change.url }]);
  expect(github.pulls[0].body).toContain("\n\n    Closes #1, @everyone\n");
  expect([change.landing, filesAt(origin)]).toEqual(["waiting", ["README.md"]]);
  expect(git(origin, "rev-parse", `loopgate/${goal}/${todo}`)).toBe(change.revision);

  expect(await webhook(github.squash(github.pulls[0]))).toMatchObject({ outcome: "applied" });
  expect((await read(todo)).change).toMatchObject({ landing: "landed", landed_as: git(origin, "rev-parse", "main") });
});

test("a pull request that is closed without a merge leaves its todo done, and not landed", async () => {
  const { accepted, publish, webhook, github, read } = await story();
  const todo = await accepted("touch a");
  await publish();
  await webhook(github.close(github.pulls[0]));
  await publish();
  expect(await read(todo)).toMatchObject({
    status: "done",
    change: { landing: "failed", problem: { cause: "pull_request_closed" } },
  });
  expect(github.pulls).toHaveLength(1);
});

test.each([0, 1])("it is opened once when the reply is lost, and %i calls after it fail", async (outages) => {
  const { accepted, publish, github, read } = await story();
  const todo = await accepted("touch a");
  Object.assign(github.faults, { loseReply: true, outages });
  await publish();
  expect((await read(todo)).change.url === null).toBe(outages > 0);
  await publish();
  expect(github.pulls).toMatchObject([{ html_url: (await read(todo)).change.url }]);
});

test("work that is taken up again updates the same pull request, after a new yes", async () => {
  const { accepted, answer, turn, publish, github, owner, origin, goal } = await story();
  const todo = await accepted("touch a");
  await publish();
  await owner("todo.reopen", { todo });
  await turn("touch b; echo Added b too");
  await publish();
  expect(filesAt(origin, `loopgate/${goal}/${todo}`)).toEqual(["README.md", "a"]);
  await answer(todo);
  await publish();
  expect(filesAt(origin, `loopgate/${goal}/${todo}`)).toEqual(["README.md", "a", "b"]);
  expect(github.pulls).toMatchObject([{ body: expect.stringContaining("Added b too") }]);
});

test("with no webhook the lander finds a squashed merge itself, and the dependent follows on its first yes", async () => {
  const { accepted, publish, github, read } = await story();
  const first = await accepted("echo a > a");
  const second = await accepted("cp a b", { depends_on: [first] });
  await publish();
  expect(github.pulls).toHaveLength(1);
  github.squash(github.pulls[0]);
  await publish();
  expect([(await read(first)).change.landing, (await read(second)).change.url]).toEqual([
    "landed",
    github.pulls[1].html_url,
  ]);
});

test("a wrong token is named as the cause, and is not shown", async () => {
  const { accepted, publish, read } = await story();
  const todo = await accepted("touch a");
  const output = await publish({ GITHUB_TOKEN: "the-wrong-token" });
  const { problem } = (await read(todo)).change;
  expect(problem.detail).toContain("Bad credentials. See that GITHUB_TOKEN may write the pull requests of acme/app.");
  expect(output + problem.detail).not.toContain("the-wrong-token");
});
