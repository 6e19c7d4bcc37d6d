import { expect, test } from "vitest";
import { launch, shell } from "../../support/cli.ts";
import { builtCli } from "../../support/process.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { serviceForFile } from "../../support/story.ts";

const world = serviceForFile();

/** Runs a command line that must succeed, and returns its reply. */
function as(token) {
  const cli = shell({ LOOPGATE_URL: world.url, LOOPGATE_TOKEN: token, LOOPGATE_GOAL: "ship" });
  return async (line) => {
    const { code, out, err, json } = await cli(`${line} --json`);
    expect(code, `${line}: ${out} ${err}`).toBe(0);
    return json();
  };
}

test("a goal can be run from start to close with the CLI alone", async () => {
  const admin = as(world.service.adminToken);
  const owner = as((await admin("person add --id owner")).token);
  await owner("goal create --id ship --objective Ship --quota.usd 5");
  await owner("agent register --id builder --goals ship");
  const builder = as((await owner("token rotate --agent builder")).token);
  expect((await builder("caller get")).goals).toMatchObject([{ id: "ship" }]);
  expect((await owner("console link")).url).toContain("/sign-in#");
  expect((await owner("goal update --scope API")).goal.revision).toBe(2);
  expect((await owner("goal pause")).goal.status).toBe("paused");
  await owner("goal resume");
  expect((await owner("member set --person operator --role owner")).goal.owners).toHaveLength(2);
  expect((await owner("member remove --person operator")).goal.owners).toEqual(["owner"]);
  for (const verb of ["bind", "unbind"]) await owner(`channel ${verb} --platform slack --channel C0TEAM`);
  await owner("note add --text Carefully");

  const todo = (await owner("todo add --title Publish")).todo.id;
  for (const verb of ["cancel", "reopen", "edit --priority P0"]) await owner(`todo ${verb} --todo ${todo}`);
  await builder("quota should-run");
  const { lease } = await builder("todo claim");
  expect((await builder("lease renew --ttl 1h")).lease.fence).toBe(lease.fence);
  await builder("todo update --status running");
  await builder("todo release");
  expect((await builder("quota spend-slot --usd 0.25")).quota.usd_used).toBe(0.25);
  await builder("todo claim");
  expect((await owner(`lease revoke --todo ${todo}`)).todo.status).toBe("todo");

  expect((await builder("turn begin")).brief.notes).toMatchObject([{ text: "Carefully" }]);
  const terms = "--action publish --subject package@2.0.0";
  const gates = [];
  for (const question of ["A?", "B?", "C?"])
    gates.push((await builder(`gate ask --question ${question} ${terms}`)).gate.id);
  for (const gate of gates.slice(0, 2)) await owner(`gate answer --gate ${gate} --option approve`);
  await owner(`gate withdraw --gate ${gates[2]}`);
  expect((await builder(`grant use --gate ${gates[0]} ${terms}`)).grant.used_by).toBe("builder");
  expect((await owner(`grant revoke --gate ${gates[1]}`)).grant.revoked_at).not.toBeNull();
  expect((await builder(`gate get --gate ${gates[2]}`)).gate.status).toBe("withdrawn");
  await builder("turn finish --outcome done --evidence Published --handoff Finished");
  await builder("state refresh --revisions package=2.0.1");

  expect((await owner(`todo get --todo ${todo}`)).todo).toMatchObject({ status: "done", priority: "P0" });
  expect((await owner("packet post")).packet.evidence_changed).toHaveLength(1);
  expect((await owner("packet get")).packet.evidence_changed).toEqual([]);
  expect((await owner("board get")).columns.at(-1).total).toBe(1);
  const lengths = { goal: 1, todo: 1, gate: 3, turn: 3 };
  for (const [noun, length] of Object.entries(lengths))
    expect((await owner(`${noun} list`))[`${noun}s`]).toHaveLength(length);
  expect((await owner("event list --after-seq 2 --limit 1")).events).toMatchObject([{ seq: 3 }]);
  await owner("token revoke --agent builder");
  await owner("goal close --goal ship");
  expect((await owner("goal get")).goal.status).toBe("closed");
});

test.each(["gate ask --question Ready?", "board export"])(
  "the built CLI exits 0 after %s",
  { timeout: 180_000 },
  async (line) => {
    const { goal, agent } = await world.newGoal();
    const cwd = scratchFolder();
    const env = { HOME: cwd, LOOPGATE_URL: world.url, LOOPGATE_TOKEN: (await agent()).token, LOOPGATE_GOAL: goal };
    const { exited, output } = launch(process.execPath, [await builtCli(), ...line.split(" ")], { cwd, env });
    expect(await exited, output()).toBe(0);
  },
);
