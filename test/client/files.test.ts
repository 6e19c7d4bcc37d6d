import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { openAsBlob, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { briefMarkdown, createClient } from "../../src/client/index.ts";
import { scratchFolder } from "../support/scratch.ts";
import { serviceForFile } from "../support/story.ts";

const world = serviceForFile();

async function setUp() {
  const made = await world.newGoal();
  return { ...made, client: createClient({ url: world.url, token: made.owner.token, goal: made.goal }) };
}

async function clientOfStandIn(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return createClient({ url: `http://127.0.0.1:${server.address().port}`, token: "any", goal: "ship", retries: 1 });
}

test("text, bytes, a file on disk and nothing at all go up and come back", async () => {
  const { client } = await setUp();
  const bytes = randomBytes(512 * 1024);
  const onDisk = await openAsBlob(`${scratchFolder({ a: bytes })}/a`);
  for (const [body, expected] of [
    ["界 &", "界 &"],
    [bytes.subarray(1), bytes.subarray(1)],
    [onDisk, bytes],
    ["", ""],
  ]) {
    const { id, name } = await client.upload({ name: "a&b=c #1.bin", body });
    expect([name, (await buffer(await client.download(id))).equals(Buffer.from(expected))]).toEqual([
      "a&b=c #1.bin",
      true,
    ]);
  }
});

test("a file that is too large, or that changes on disk, is refused for that reason", async () => {
  const { client } = await setUp();
  await expect(client.upload({ name: "a", body: Buffer.alloc(25 * 1024 ** 2 + 1) })).rejects.toMatchObject({
    status: 413,
  });
  const path = `${scratchFolder({ a: "first" })}/a`;
  const body = await openAsBlob(path);
  writeFileSync(path, "something else");
  await expect(client.upload({ name: "a", body })).rejects.toThrow("changed or went away");
});

test("an upload whose connection drops is sent again from its start", async () => {
  let tries = 0;
  const client = await clientOfStandIn(async (request, response) => {
    if (++tries === 1) return request.once("data", () => request.socket.destroy());
    response.end(JSON.stringify({ attachment: { bytes: (await buffer(request)).length } }));
  });
  expect(await client.upload({ name: "a", body: randomBytes(3_000_000) })).toEqual({ bytes: 3_000_000 });
});

test("a proxy's page does not pass for a file", async () => {
  const client = await clientOfStandIn((_request, response) => response.end('{"please": "sign in"}'));
  await expect(client.download("att_1")).rejects.toThrow("not as Loopgate does");
});

test("a download's time limit is for a silent service, and not for a slow reader", async () => {
  const client = await clientOfStandIn((request, response) => {
    response.writeHead(200, { "content-disposition": "attachment", "content-length": 2 }).write("a");
    if (request.url.endsWith("whole")) setTimeout(() => response.end("b"), 700);
  });
  const options = { replySeconds: 0.5 };
  let read = "";
  for await (const part of await client.download("whole", options)) read += await sleep(read ? 0 : 800, part);
  expect(read).toBe("ab");
  await expect(buffer(await client.download("stuck", options))).rejects.toThrow("cut off");
});

test("a prompt names the files of a person's note, and many of them still leave a brief within its size", async () => {
  const { client, owner, agent, addTodo } = await setUp();
  await addTodo();
  const files = await Promise.all(
    Array.from({ length: 20 }, (_, n) => client.upload({ name: `${n}`.padEnd(200, "界"), body: "a" })),
  );
  for (const text of "abcde") await owner("note.add", { text, attachments: files.map(({ id }) => id) });
  const { brief } = await (await agent())("turn.begin");
  expect(briefMarkdown(brief)).toContain(`attachment.get reads ${files[0].id}`);
  expect(Buffer.byteLength(JSON.stringify(brief))).toBeLessThan(8000);
});
