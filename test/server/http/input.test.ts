import { request } from "node:http";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { operations } from "../../../src/server/registry.ts";
import { eventTypes, expectRefused, serviceForFile, takeTurn } from "../../support/story.ts";

const world = serviceForFile();
let story;
beforeAll(async () => void (story = await world.newGoal()));

async function post(name, body, headers = {}) {
  const response = await fetch(`${world.url}/v1/${name}`, {
    method: "POST",
    body,
    headers: { authorization: `Bearer ${story.owner.token}`, ...headers },
  });
  return { status: response.status, ...(await response.json()) };
}

const todoWith = (rest) => `{"goal":"${story.goal}",${rest}}`;

describe("bad input gets a 4xx that names the cause, and writes nothing", () => {
  test.each([
    ["malformed JSON", () => todoWith('"title":'), /body: is not valid JSON/],
    [
      "invalid UTF-8",
      () => Buffer.concat([Buffer.from(todoWith('"title":"').slice(0, -1)), Buffer.from([0xff, 0x22, 0x7d])]),
      /not valid UTF-8/,
    ],
    ["a NUL", () => todoWith('"title":"a\\u0000b"'), /title: contains a NUL/],
    ["a lone surrogate", () => todoWith('"title":"a\\ud83d"'), /title: contains a lone surrogate/],
    ["an unknown field", () => todoWith('"titel":"a"'), /titel: is not a known field. Did you mean "title"\?/],
    ["__proto__", () => todoWith('"title":"a","__proto__":{}'), /__proto__: is not allowed/],
    [
      "deep nesting",
      () => todoWith(`"title":${"[".repeat(200_000)}${"]".repeat(200_000)}`),
      /title: is nested more than 16 deep/,
    ],
    ["not an object", () => "[]", /body: must be a JSON object/],
    ["null", () => "null", /body: must be a JSON object/],
    ["no body", () => undefined, /goal: is required/],
    ["blank text", () => todoWith('"title":" \\n\\t"'), /title: must not be blank/],
    ["text too long", () => todoWith(`"title":"${"😀".repeat(501)}"`), /title: is longer than 500/],
    ["a number too large", () => todoWith('"title":"a","every_seconds":1e400'), /every_seconds/],
    ["a value outside a set", () => todoWith('"title":"a","priority":"P9"'), /priority: must be one of P0, P1, P2, P3/],
    [
      "a time with no zone",
      () => todoWith('"title":"a","not_before":"2030-01-02 09:00"'),
      /not_before: .* with its zone/,
    ],
    ["an ambiguous date", () => todoWith('"title":"a","not_before":"01/02/2030"'), /not_before: /],
    [
      "a day that does not exist",
      () => todoWith('"title":"a","not_before":"2030-02-30T09:00Z"'),
      /not_before: must be a real date/,
    ],
    [
      "a huge list of wrong items",
      () => todoWith(`"title":"a","requires":[${"0,".repeat(400_000)}0]`),
      /requires: may have at most/,
    ],
  ])("%s", async (_what, body, cause) => {
    const before = await eventTypes(story.owner);
    expect(await post("todo.add", body())).toMatchObject({
      status: 400,
      error: { code: "invalid_input", message: expect.stringMatching(cause) },
    });
    expect(await eventTypes(story.owner)).toEqual(before);
  });

  test("a body over 1 MiB", async () => {
    const reply = await post("todo.add", todoWith(`"title":"${"x".repeat(1024 * 1024)}"`));
    expect(reply).toMatchObject({
      status: 413,
      error: { code: "too_large", message: expect.stringContaining("1 MiB") },
    });
  });

  test("an unknown operation, path or cursor", async () => {
    expect(await post("todo.ad", "{}")).toMatchObject({
      status: 404,
      error: { message: expect.stringContaining('"todo.add"') },
    });
    expect(await post("%zz", "{}")).toMatchObject({ status: 400, error: { code: "invalid_input" } });
    expect(await (await fetch(`${world.url}/v1/todo.add`)).json()).toMatchObject({ error: { code: "not_found" } });
    await expect(story.owner("todo.list", { cursor: "nonsense" })).rejects.toThrow(/invalid_input: cursor/);
  });

  test("every operation refuses a random value of the wrong form by naming its field, and none answers with a 500", async () => {
    const { goal, owner, admin, agent, addTodo } = await world.newGoal();
    const [builder, todo] = [await agent(), await addTodo()];
    const { turn, lease } = await takeTurn(builder);
    const { gate } = await builder("gate.ask", { question: "Go on?", blocks: "nothing" });
    const likely = {
      goal,
      todo,
      turn: turn.id,
      gate: gate.id,
      fence: lease.fence,
      outcome: "continue",
      title: "T",
      question: "Q?",
      text: "N",
      option: "approve",
      from: "a",
      to: "b",
      target: "main",
      place: "here",
      revision: "a".repeat(40),
    };
    const odd = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constantFrom(2 ** 31, 2 ** 53 - 1, -1, 0.5, "", "'", "\\", "constructor", ["constructor"], {
        constructor: "a",
      }),
    );
    for (const { name, input, callers } of operations.filter((entry) => entry.name !== "goal.close")) {
      const fields = Object.keys(input.shape).filter((field) => field !== "wait_seconds");
      const base = Object.fromEntries(Object.entries(likely).filter(([field]) => fields.includes(field)));
      const caller = callers.includes("agent") ? builder : callers.includes("person") ? owner : admin;
      const cases =
        fields.length > 0 ? fc.sample(fc.tuple(fc.constantFrom(...fields), odd), { seed: 7, numRuns: 12 }) : [];
      for (const [field, value] of cases) {
        const outcome = await caller(name, { ...base, [field]: value }).then(
          () => "accepted",
          (error) => `${error.status} ${error.message}`,
        );
        const fits = input.shape[field].safeParse(JSON.parse(JSON.stringify(value))).success;
        // A value of the right form may still name nothing, or not go with the state or with another field.
        const expected = fits
          ? `^(accepted|400 invalid_input: (${fields.join("|")})\\b|4\\d\\d (?!invalid_input))`
          : `^400 invalid_input: (.* )?${field}[:.[]`;
        expect(outcome, `${name} with ${field}: ${JSON.stringify(value)}`).toMatch(new RegExp(expected));
      }
    }
  });
});

describe("input as people really send it", () => {
  test("a BOM, CRLF, a form's content type, letter case and spaces change nothing", async () => {
    const body = `\uFEFF{\r\n"goal":" ${story.goal.toUpperCase()} ","title":" Tidy ","priority":" p1","review":"Person","requires":["Test"," test"],"description":""\r\n}\r\n`;
    const { todo } = await post("todo.add", body, {
      "content-type": "application/x-www-form-urlencoded",
      authorization: `bearer  ${story.owner.token}`,
    });
    expect(todo).toMatchObject({
      title: "Tidy",
      priority: "P1",
      review: "person",
      requires: ["test"],
      description: null,
    });
  });

  test.each([
    "2030-01-31T09:00:00Z",
    "2030-01-31 17:00+08:00",
    "2030-01-31t09:00z",
    "2030-01-31 04:00:00.000 -0500",
    " 2030-01-31 09:00 UTC",
    "2030-01-31 10:00:00+01",
  ])("%s is the same time", async (not_before) =>
    expect((await story.owner("todo.add", { title: "Later", not_before })).todo.not_before).toBe(
      "2030-01-31T09:00:00.000Z",
    ),
  );

  test("limits count code points, and text that looks like SQL or an array stays text", async () => {
    const fields = {
      title: "😀".repeat(500),
      description: "'); drop table todo; --\\",
      requires: ['{"a",b}\\', "null"],
    };
    const { todo } = await story.owner("todo.add", fields);
    await story.owner("todo.edit", { todo: todo.id, capabilities: fields.requires });
    expect((await story.owner("todo.get", { todo: todo.id })).todo).toMatchObject({
      ...fields,
      capabilities: fields.requires,
    });
  });

  test("a body that arrives split inside a character is whole", async () => {
    const body = Buffer.from(todoWith('"title":"汉"'));
    const reply = await new Promise((resolve) => {
      const sending = request(
        `${world.url}/v1/todo.add`,
        { method: "POST", headers: { authorization: `Bearer ${story.owner.token}` } },
        (response) => resolve(response.toArray()),
      );
      sending.write(body.subarray(0, -3), () => sending.end(body.subarray(-3)));
    });
    expect(JSON.parse(Buffer.concat(reply).toString()).todo.title).toBe("汉");
  });
});

test("checks run in order: token, input, existence, rights, rules", async () => {
  const { owner, person, addTodo } = await world.newGoal();
  const [viewer, todo] = [await person("viewer"), await addTodo()];
  await owner("todo.cancel", { todo });
  expect(await post("todo.cancel", "{", { authorization: "Bearer wrong" })).toMatchObject({
    status: 401,
    error: { code: "unauthenticated" },
  });
  await expectRefused(owner, "invalid_input", () => viewer("todo.cancel", { todo: "none", extra: 1 }));
  await expectRefused(owner, "not_found", () => viewer("todo.cancel", { todo: "none" }));
  await expectRefused(owner, "forbidden", () => viewer("todo.cancel", { todo }));
  await expectRefused(owner, "todo_closed", () => owner("todo.cancel", { todo }));
});
