import { execFileSync } from "node:child_process";
import { readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { git, scratchFolder } from "../../support/scratch.ts";
import { serviceForFile } from "../../support/story.ts";
import { CHECK, filesAt, landingStory, leftoversIn } from "./support.ts";

const loopgate = serviceForFile();
const REAL_GIT = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();

/** A `git` that kills the lander, which started it, before or after the first call that has these words. */
function killingGit(when, words) {
  const folder = scratchFolder();
  const kill = `case " $* " in *" ${words} "*) kill -9 $PPID ;; esac`;
  const lines =
    when === "before"
      ? [kill.replace(";;", "; exit 1 ;;"), `exec ${REAL_GIT} "$@"`]
      : [`${REAL_GIT} "$@"; code=$?`, kill, "exit $code"];
  writeFileSync(join(folder, "git"), `#!/bin/sh\n${lines.join("\n")}\n`, { mode: 0o755 });
  return { PATH: `${folder}:${process.env.PATH}` };
}

/** Moves the clock for the locks of a process that was killed. */
function ageLocks(clone) {
  const folder = join(clone, ".git");
  for (const name of readdirSync(folder, { recursive: true }))
    if (/^loopgate.*\.lock$/.test(name)) utimesSync(join(folder, name), 1, 1);
}

const STEPS = [
  ["after", "bundle unbundle"],
  ["before", "diff-tree"],
  ["after", "worktree add"],
  ["after", "reset --quiet --hard"],
  ["before", "--allow-unrelated-histories"],
  ["after", "--allow-unrelated-histories"],
  ["before", "push"],
  ["after", "push"],
  ["before", "--ff-only"],
  ["after", "--ff-only"],
  ["before", "update-ref -d"],
  ["after", "update-ref -d"],
];

test.each([[["--push"]], [[]]])(
  "a lander with the flags %j that is killed at any step lands each change once",
  async (flags) => {
    const story = await landingStory(loopgate);
    const { handIn, answer, startLander, land, read, owner, origin, landerClone } = story;
    const steps = [...STEPS.filter(([, words]) => flags.length > 0 || words !== "push"), null];
    const target = flags.length > 0 ? origin : landerClone;
    const todos = [];
    for (const n of steps.keys()) todos.push(await handIn(`echo ${n} > file-${n}`));

    for (const [n, step] of steps.entries()) {
      await answer(todos[n]);
      const killed = startLander(
        [...flags, "--until-idle"],
        step ? { env: killingGit(...step) } : { check: "tests=kill -9 $PPID" },
      );
      expect(await killed.exited, `${String(step)}: ${killed.output()}`).toBeNull();
      ageLocks(landerClone);
      await land(flags);
      expect((await read(todos[n])).change, String(step)).toMatchObject({
        landing: "landed",
        landed_as: git(target, "rev-parse", "main"),
      });
      expect(git(target, "rev-list", "--first-parent", "--count", "main"), String(step)).toBe(String(n + 2));
      expect([leftoversIn(landerClone), git(landerClone, "status", "--porcelain")], String(step)).toEqual([[], ""]);
      expect(git(landerClone, "rev-parse", "HEAD"), String(step)).toBe(git(target, "rev-parse", "main"));
    }
    expect((await owner("event.list", { type: "change.landed" })).events).toHaveLength(steps.length);
  },
  400_000,
);

test("three landers, two of them in one clone, land each of six changes once, and only what was checked", async () => {
  const { accepted, startLander, ended, clone, agent, owner, note, origin, moves, landerClone } =
    await landingStory(loopgate);
  for (let n = 0; n < 6; n++) await accepted(`touch file-${n}`);
  const other = clone();
  const flags = ["--push", "--until-idle"];
  const landers = [
    startLander(flags),
    startLander(flags),
    startLander(flags, { cwd: other, agent: await agent(), check: CHECK }),
  ];
  for (const lander of landers) await ended(lander);

  expect(filesAt(origin)).toHaveLength(7);
  expect(note("checked").split("\n").slice(6)).toEqual(moves());
  expect([moves().length, (await owner("event.list", { type: "change.landed" })).events.length]).toEqual([6, 6]);
  expect([leftoversIn(landerClone), leftoversIn(other)]).toEqual([[], []]);
});

test("a lander in another clone takes over when a killed one's lease has ended", async () => {
  const { accepted, startLander, land, clone, origin, moves } = await landingStory(loopgate);
  await accepted("touch a");
  expect(await startLander(["--push"], { env: killingGit("after", "push") }).exited).toBeNull();
  await loopgate.shift(31);
  expect(await land(["--push"], { cwd: clone() })).toContain("landed on main");
  expect([filesAt(origin), moves().length]).toEqual([["README.md", "a"], 1]);
});
