import { expect, test } from "vitest";
import { git } from "../support/scratch.ts";
import { claudeCode } from "./support/claude-code.ts";
import { MENDED, soon, withSlack } from "./support/project.ts";

const project = withSlack();
const finish = (outcome, evidence) => ({ tool: "turn_finish", input: { outcome, evidence: [evidence] } });
const done = (kind, more = {}) => finish("done", { kind, summary: `Here is the ${kind}`, ...more });

test("the issue-fix lane runs under --host, by way of a failed check and a failed review, and publishes on one yes", async () => {
  const { owner, agent, start, cards, press, origin, cwd } = await project(claudeCode, { authority: ["git push"] });
  const [author, reviewer] = [await agent(), await agent()];
  const { run } = await owner("lane.start", { lane: "issue-fix", inputs: { issue: "team/app#7", check: "tests" } });
  const state = async () => (await owner("lane.get", { run: run.id })).run;
  async function turn(who, ...script) {
    const running = await start(script, ["--once"], who);
    expect(await running.exited, running.output()).toBe(0);
    return running.model.requests;
  }

  await turn(author, { run: "npm test" }, done("reproduced"));
  await turn(author, { write: "sum.js", content: "module.exports = (a, b) => a * b;\n" }, done("patch"));
  // The stage has a route for failure, so the check's verdict ends the turn and gets no second try.
  const [, afterCheck] = await turn(author, done("validation"));
  expect(afterCheck.latest).toContain("Your turn is over");
  await turn(author, { write: "sum.js", content: MENDED }, done("patch", { ref: "team/app#guess", revision: "HEAD" }));
  await turn(author, { write: "scratch.txt", content: "notes" }, done("validation"));
  await turn(reviewer, done("review", { passed: false, summary: "It needs a comment" }));
  await turn(author, { write: "sum.js", content: `// Adds.\n${MENDED}` }, done("patch"));
  git(cwd, "commit", "--quiet", "--allow-empty", "--message", "Main moves on meanwhile");
  await turn(author, done("validation"));
  await turn(reviewer, done("review"));

  const { steps, stage, subject } = await state();
  expect([...steps.map((step) => `${step.stage}:${step.outcome}`), stage].join(" ")).toBe(
    "reproduce:reproduced fix:done validate:failed fix:done validate:done review:failed fix:done validate:done review:done publish",
  );
  expect(git(cwd, "diff", "--name-only", `main...${subject.revision}`)).toBe("sum.js");
  await soon(() => cards("Publish this fix")).toHaveLength(1);
  expect(git(origin, "branch", "--format=%(refname:short)")).toBe("main");

  await press("Publish this fix", "Approve");
  const [{ id: gate }] = (await owner("gate.list")).gates;
  const branch = subject.ref.split("#")[1];
  await turn(
    author,
    { tool: "grant_use", input: { gate } },
    { run: `git push origin HEAD:refs/heads/${branch}` },
    done("pull-request", { url: "https://github.invalid/team/app/pull/8" }),
  );
  expect([git(origin, "rev-parse", branch), (await state()).stage]).toEqual([subject.revision, "watch"]);
  expect((await owner("gate.list")).gates).toHaveLength(1);
}, 400_000);
