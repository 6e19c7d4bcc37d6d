import { describe, expect, test } from "vitest";
import { bundleName } from "../../../src/shared/files.ts";
import { addFile, commit, handIn, landerFor } from "../../support/changes.ts";
import { hasMode } from "../../support/database.ts";
import { NOTHING, storedIn } from "../../support/files.ts";
import { refusal, serviceForFile, takeTurn } from "../../support/story.ts";

const [HOUR, DAY] = [3600, 86_400];

for (const mode of ["postgres", "embedded"]) {
  describe.skipIf(!hasMode[mode])(`on ${mode}`, () => {
    const world = serviceForFile({ mode });

    async function setUp() {
      const made = await world.newGoal();
      const { owner, goal } = made;
      const builder = await made.agent();
      const has = async (attachment) => (await refusal(owner("attachment.get", { attachment }))) === "not refused";
      const add = (name) => addFile(builder, name, name);
      return {
        ...made,
        builder,
        add,
        stored: () => storedIn(world.service.database.sql, goal),
        /** The names of those that are still there. */
        async left(files) {
          const there = await Promise.all(Object.values(files).map(has));
          return Object.keys(files).filter((_, index) => there[index]);
        },
        /** A turn that gets as far as this commit, and does not finish the todo. */
        async workUpTo(name) {
          const { turn, finish } = await takeTurn(builder);
          const bundle = await add(bundleName(commit(name)));
          await builder("turn.save", { turn: turn.id, tip: commit(name), attachments: [bundle] });
          await finish("continue", { evidence: [{ summary: `Reached ${name}` }] });
          return bundle;
        },
      };
    }

    test("a file stays for 30 days after it was last attached, and for a day if it never was", async () => {
      const { owner, add, left, stored } = await setUp();
      const files = { loose: await add("loose"), once: await add("once"), twice: await add("twice") };
      await owner("note.add", { text: "See", attachments: [files.once, files.twice] });
      await world.advance(DAY - HOUR);
      expect(await left(files)).toEqual(["loose", "once", "twice"]);
      await world.advance(28 * DAY);
      expect(await left(files)).toEqual(["once", "twice"]);
      await owner("note.add", { text: "See again", attachments: [files.twice] });
      await world.advance(2 * DAY);
      expect(await left(files)).toEqual(["twice"]);
      await expect(owner("attachment.get", { attachment: files.once })).rejects.toThrow(/was removed on \d{4}-/);
      expect(await refusal(owner("note.add", { text: "Gone", attachments: [files.once] }))).toBe("not_found");
      await world.advance(30 * DAY);
      expect(await stored()).toMatchObject({ pieces: 0, charged: 0 });
    });

    test("what an open gate shows stays until it is answered, with the commit that it is about", async () => {
      const { owner, builder, add, left } = await setUp();
      const files = { plan: await add("plan.md"), bundle: await add(bundleName(commit("release"))) };
      const about = { action: "deploy", subject: { ref: "shop#main", revision: commit("release") } };
      const { gate } = await builder("gate.ask", { question: "Go?", attachments: [files.plan], ...about });
      await world.advance(40 * DAY);
      await owner("attachment.prune");
      expect(await left(files)).toEqual(["plan", "bundle"]);
      await owner("gate.answer", { gate: gate.id, option: "approve" });
      await world.advance(2 * DAY);
      expect(await left(files)).toEqual([]);
    });

    test("a change keeps its diff, its log and its bundle in review, and then until it has landed", async () => {
      const { owner, builder, addTodo, add, left } = await setUp();
      await addTodo({ review: "person" });
      const todo = await handIn(builder);
      const { review } = await owner("review.get", { todo: todo.id });
      const files = {
        diff: review.diff.file.id,
        log: review.attachments.find(({ name }) => name === "check.log").id,
        bundle: await add(bundleName(todo.change.revision)),
      };
      await world.advance(40 * DAY);
      const [gate] = (await owner("gate.list", { status: "open" })).gates;
      await owner("gate.answer", { gate: gate.id, option: gate.options[0].id });
      await world.advance(40 * DAY);
      expect(await owner("attachment.prune")).toEqual({ files: 0, bytes: 0 });
      expect(await left(files)).toEqual(["diff", "log", "bundle"]);

      const lander = landerFor(builder);
      await lander.hold(todo);
      await lander.land(todo);
      await world.advance(2 * DAY);
      expect(await left(files)).toEqual([]);
    });

    test("an unfinished todo keeps the bundle of its tip and no earlier one, until it is closed", async () => {
      const { builder, addTodo, workUpTo, left } = await setUp();
      await addTodo();
      const files = { earlier: await workUpTo("first"), tip: await workUpTo("second") };
      await world.advance(40 * DAY);
      expect(await left(files)).toEqual(["tip"]);
      await (await takeTurn(builder)).done();
      await world.advance(2 * DAY);
      expect(await left(files)).toEqual([]);
    });

    test("so does one that was reopened after it had landed", async () => {
      const { owner, builder, addTodo, workUpTo, left } = await setUp();
      await addTodo();
      const [todo, lander] = [await handIn(builder), landerFor(builder, { no_ask: true })];
      await lander.hold(todo);
      expect((await lander.land(todo)).change.landing).toBe("landed");
      await owner("todo.reopen", { todo: todo.id });
      const files = { tip: await workUpTo("more") };
      await world.advance(40 * DAY);
      expect(await left(files)).toEqual(["tip"]);
    });

    test("a lane keeps the commits of a finished stage until its run has ended", async () => {
      const { owner, builder, workUpTo, left } = await setUp();
      const stage = "{title: Work, instructions: Do it.}";
      await owner("lane.start", { yaml: `id: chore\nstages: {first: ${stage}, second: ${stage}}` });
      const files = { first: await workUpTo("first") };
      await (await takeTurn(builder)).done();
      await world.advance(40 * DAY);
      expect(await left(files)).toEqual(["first"]);
      await (await takeTurn(builder)).done();
      await world.advance(2 * DAY);
      expect(await left(files)).toEqual([]);
    });

    test("an owner frees room at once, but not from a file that was just sent, or sent again", async () => {
      const { owner, builder, add, left } = await setUp();
      const files = { old: await add("old"), again: await add("again") };
      await owner("note.add", { text: "See", attachments: Object.values(files) });
      await world.shift(2 * HOUR);
      await add("again");
      files.fresh = await add("fresh");
      expect(await refusal(builder("attachment.prune"))).toBe("forbidden");
      expect(await owner("attachment.prune")).toEqual({ files: 1, bytes: 3 });
      expect(await left(files)).toEqual(["again", "fresh"]);
    });

    test("more than one transaction may remove is all removed", async () => {
      const { owner, add, stored, goal } = await setUp();
      const { sql } = world.service.database;
      for (const name of "abcde") await add(name);
      await sql`update attachment set bytes = 20000000 where goal = ${goal}`;
      await sql`update goal set attachment_bytes = 100000000 where id = ${goal}`;
      await world.shift(2 * HOUR);
      expect(await owner("attachment.prune")).toEqual({ files: 5, bytes: 100_000_000 });
      expect(await stored()).toEqual(NOTHING);
    });
  });
}
