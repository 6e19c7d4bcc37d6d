import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { driveOnce } from "../../agent/runner/scripted-host.ts";
import { answerNextGate } from "../../support/cli.ts";
import { fileRoutes, PNG } from "../../support/files.ts";
import { scratchFolder, scratchRepository } from "../../support/scratch.ts";
import { serviceForFile } from "../../support/story.ts";

const world = serviceForFile();

async function setUp() {
  const { goal, owner, agent, addTodo } = await world.newGoal();
  const place = { url: world.url, goal, agent: await agent(), cwd: scratchRepository(), home: scratchFolder() };
  const turn = (reply, settings) => driveOnce(place, reply, settings);
  return { ...fileRoutes(world.url, goal, owner), owner, todo: await addTodo(), cwd: place.cwd, turn };
}

test("a model attaches files from its worktree to a note, a gate and its evidence", async () => {
  const { turn, owner, todo, download, cwd } = await setUp();
  await turn(
    async ({ write, tool }) => {
      write("shot.png", PNG);
      write("run.log", "Signed in with open-sesame\n");
      await tool("note_add", { text: "So far", attachments: ["run.log"] });
      await Promise.all([tool("gate_ask", { question: "Good?", attachments: ["shot.png"] }), answerNextGate(owner)]);
      const finish = (path) =>
        tool("turn_finish", { outcome: "done", evidence: [{ summary: "Blue", attachments: [path] }] });
      expect((await finish(`${cwd}/README.md`)).error.message).toMatch(
        /^evidence\[0\]\.attachments\[0\]: .* is outside/,
      );
      expect(await finish("shot.png")).toMatchObject({ outcome: "done" });
    },
    { env: { GITHUB_TOKEN: "open-sesame" } },
  );
  const bytesOf = async ({ attachments }) => (await download(attachments[0].id)).bytes;
  const { notes } = await owner("note.list");
  expect(String(await bytesOf(notes.find(({ text }) => text === "So far")))).toBe("Signed in with [secret]\n");
  expect(await bytesOf((await owner("gate.list")).gates.find(({ question }) => question === "Good?"))).toEqual(PNG);
  expect(await bytesOf((await owner("todo.get", { todo })).evidence.find(({ summary }) => summary === "Blue"))).toEqual(
    PNG,
  );
});

test("it is told of a person's files and can read them, from a copy that lasts for the turn", async () => {
  const { turn, owner, todo, add } = await setUp();
  const [spec, mock] = [await add("spec.md", "Make it blue"), await add("$(mock).png", PNG)];
  await owner("note.add", { todo, text: "Like this", attachments: [spec, mock] });
  let copy = "";
  const [prompt] = await turn(async ({ tool, mcp, ask }) => {
    expect((await tool("attachment_get", { attachment: spec })).text).toBe("Make it blue");
    const { content } = await mcp.callTool({ name: "attachment_get", arguments: { attachment: mock } });
    copy = JSON.parse(content[0].text).path;
    expect([content[1].type, readFileSync(copy)]).toEqual(["image", PNG]);
    expect(await ask({ kind: "read", paths: [copy] })).toMatchObject({ allow: true });
    await tool("turn_finish", { outcome: "done" });
  });
  expect(prompt).toContain(`Attached: spec.md (attachment.get reads ${spec})`);
  expect([copy.endsWith(`/${mock}.png`), existsSync(copy)]).toEqual([true, false]);
});
