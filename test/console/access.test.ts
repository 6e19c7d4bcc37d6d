import { afterAll, beforeAll, expect, test } from "vitest";
import { operations } from "../../src/server/registry.ts";
import { startTestService } from "../support/service.ts";
import { CONSOLE, secretOf, sessionFor, trade } from "./session.ts";

let world;
beforeAll(async () => {
  world = await startTestService();
});
afterAll(() => world.stop());

const statusOf = async (reply) => (await reply).status;

test("a link survives previews, and signs in one of those who race for it", async () => {
  const { owner } = await world.newGoal();
  const { url } = await owner("console.link");
  for (const method of ["GET", "HEAD"]) expect((await fetch(url, { method })).headers.get("set-cookie")).toBeNull();

  const replies = await Promise.all([1, 2, 3, 4].map(() => trade(world.url, url)));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 401, 401, 401]);
  expect(replies.find(({ ok }) => ok).headers.get("set-cookie")).toMatch(
    /^loopgate_session=lgs_.*; HttpOnly; SameSite=Strict$/,
  );
});

test("the cookie is Secure when the page came over HTTPS", async () => {
  const { owner } = await world.newGoal();
  const reply = await trade(world.url, (await owner("console.link")).url, {
    origin: "https://gate.example",
    "sec-fetch-site": "same-origin",
  });
  expect(reply.headers.get("set-cookie")).toContain("Secure");
});

test("a link, a session and a token cannot stand in for one another", async () => {
  const { owner } = await world.newGoal();
  const session = await sessionFor(world.url, owner);
  const link = secretOf((await owner("console.link")).url);
  const api = (headers) => statusOf(fetch(`${world.url}/v1/caller.get`, { method: "POST", headers }));
  expect(await api({ cookie: session.cookie, ...CONSOLE })).toBe(401);
  expect(await api({ authorization: `Bearer ${session.cookie.split("=")[1]}` })).toBe(401);
  for (const secret of [link, owner.token, world.admin.token]) {
    expect(
      await statusOf(session.post("call/caller.get", {}, { ...CONSOLE, cookie: `loopgate_session=${secret}` })),
    ).toBe(401);
  }
  expect(await statusOf(trade(world.url, `${world.url}/#${owner.token}`))).toBe(401);
});

test.each([
  ["a plain form", {}],
  ["another site", { ...CONSOLE, "sec-fetch-site": "cross-site" }],
  ["another port or subdomain", { ...CONSOLE, "sec-fetch-site": "same-site" }],
  ["another origin over plain HTTP", { ...CONSOLE, origin: "http://elsewhere.example" }],
  ["a sandboxed frame", { ...CONSOLE, origin: "null" }],
])("a request from %s changes nothing", async (_, headers) => {
  const { goal, owner } = await world.newGoal();
  const session = await sessionFor(world.url, owner);
  const link = secretOf((await owner("console.link")).url);
  for (const [path, body] of [
    ["call/goal.pause", { goal }],
    ["sign-in", { link }],
    ["sign-out", {}],
  ]) {
    expect(await statusOf(session.post(path, body, headers))).toBe(403);
  }
  expect((await (await session.post("call/goal.get", { goal })).json()).goal.status).toBe("active");
});

test("every operation treats another team's goal as one that does not exist", async () => {
  const [ours, theirs] = [await world.newGoal(), await world.newGoal()];
  const session = await sessionFor(world.url, ours.owner);
  const todo = await theirs.addTodo();
  const { gate } = await theirs.owner("gate.ask", { question: "Go?" });
  const refused = [];
  for (const { name, input } of operations.filter(({ input }) => "goal" in input.shape)) {
    const named = Object.entries({ todo, gate: gate.id, todos: [todo] }).filter(([field]) => field in input.shape);
    const ask = async (goal) =>
      (await (await session.post(`call/${name}`, { goal, ...Object.fromEntries(named) })).text()).replaceAll(goal, "*");
    const reply = await ask(theirs.goal);
    expect(reply, name).toBe(await ask("no-such-goal"));
    if (JSON.parse(reply).error.code === "not_found") refused.push(name);
  }
  expect(refused).toEqual(
    expect.arrayContaining([
      "goal.health",
      "todo.titles",
      "quota.history",
      "delivery.list",
      "trajectory.get",
      "trajectory.export",
      "board.get",
    ]),
  );
  expect(await statusOf(session.post("call/todo.titles", { goal: ours.goal, todos: [todo] }))).toBe(404);
  expect((await (await session.post("call/inbox.list")).json()).total).toBe(0);
});

test("a stream names only its person's goals, and only while they are a member", async () => {
  const [ours, theirs, left] = [await world.newGoal(), await world.newGoal(), await world.newGoal()];
  await left.owner("member.set", { person: ours.owner.id });
  const stream = await (await sessionFor(world.url, ours.owner)).live();
  await expect.poll(() => stream.text).toContain(`"${left.goal}"`);
  stream.text = "";
  await left.owner("member.remove", { person: ours.owner.id });
  await expect.poll(() => stream.text).toContain(`"${left.goal}"`);

  stream.text = "";
  for (const team of [theirs, left, ours]) await team.addTodo();
  await expect.poll(() => stream.text).toContain(`"changed":["${ours.goal}"]`);
  expect(stream.text).not.toMatch(new RegExp(`"(${theirs.goal}|${left.goal})"`));
  stream.close();
});

test.each([
  ["revoking the person's token", ({ owner }) => world.admin("token.revoke", { person: owner.id })],
  ["signing out", ({ session }) => session.post("sign-out")],
  ["two weeks", () => world.shift(14 * 86_400)],
])("%s ends a session, and its stream says no more", async (_, end) => {
  const { goal, owner, admin } = await world.newGoal();
  const session = await sessionFor(world.url, owner);
  const stream = await session.live();
  await expect.poll(() => stream.text).toContain(goal);
  await end({ owner, session });
  stream.text = "";
  expect(await statusOf(session.post("call/goal.get", { goal }))).toBe(401);
  await admin("todo.add", { title: "Unseen" });
  await expect.poll(() => stream.ended).toBe(true);
  expect(stream.text).not.toContain(goal);
  expect((await session.live()).status).toBe(401);
});

test("a link lapses after 30 minutes", async () => {
  const { url } = await (await world.newGoal()).owner("console.link");
  await world.shift(1801);
  expect(await statusOf(trade(world.url, url))).toBe(401);
});

test("a person may hold 20 streams, and gets a place back by closing one", async () => {
  const session = await sessionFor(world.url, (await world.newGoal()).owner);
  const streams = await Promise.all(Array.from({ length: 20 }, session.live));
  expect((await session.live()).status).toBe(429);
  streams[0].close();
  await expect.poll(async () => streams[streams.push(await session.live()) - 1].status).toBe(200);
  for (const stream of streams) stream.close();
});
