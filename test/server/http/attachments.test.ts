import { randomBytes } from "node:crypto";
import { parse } from "content-disposition";
import { describe, expect, test } from "vitest";
import { MAX_FILE_BYTES, MAX_GOAL_BYTES } from "../../../src/core/kernel/attachment.ts";
import * as shared from "../../../src/shared/files.ts";
import { hasMode } from "../../support/database.ts";
import { fileRoutes, NOTHING, PNG, storedIn } from "../../support/files.ts";
import { refusal, serviceForFile } from "../../support/story.ts";
import { superviseTurn } from "../../support/supervised.ts";

const MIB = 1024 ** 2;

test("the agent's side knows the same limit as the service", () => {
  expect([shared.MAX_FILE_BYTES, MAX_FILE_BYTES]).toEqual([25 * MIB, 25 * MIB]);
});

for (const mode of ["postgres", "embedded"]) {
  describe.skipIf(!hasMode[mode])(`on ${mode}`, () => {
    const world = serviceForFile({ mode });

    async function setUp() {
      const made = await world.newGoal();
      const { sql } = world.service.database;
      const as = (member) => fileRoutes(world.url, made.goal, member);
      return { ...made, ...as(made.owner), as, sql, stored: () => storedIn(sql, made.goal) };
    }

    test("25 MiB goes up and comes down whole, and is stored as it arrives", async () => {
      const { begin, download, stored } = await setUp();
      const bytes = randomBytes(25 * MIB);
      const { outgoing, reply } = begin("video.webm", { "content-length": bytes.length });
      outgoing.write(bytes.subarray(0, MIB));
      await expect.poll(stored).toMatchObject({ pieces: 4, charged: 0 });
      outgoing.end(bytes.subarray(MIB));
      const { attachment } = await reply;
      expect(attachment).toMatchObject({ name: "video.webm", bytes: 25 * MIB, media_type: "video/webm" });
      expect((await download(attachment.id)).bytes.equals(bytes)).toBe(true);
    });

    test("one byte more is refused before any of it is sent", async () => {
      const { begin, stored } = await setUp();
      const { outgoing, reply } = begin("large.bin", { "content-length": 25 * MIB + 1 });
      outgoing.flushHeaders();
      expect(await reply).toMatchObject({
        status: 413,
        error: { code: "too_large", message: expect.stringContaining("25 MiB") },
      });
      outgoing.destroy();
      expect(await stored()).toEqual(NOTHING);
    });

    test("with no length given, it is refused at that byte, without waiting for the end", async () => {
      const { begin, stored } = await setUp();
      const { outgoing, reply } = begin("large.bin");
      outgoing.write(Buffer.alloc(25 * MIB + 1));
      expect(await reply).toMatchObject({ status: 413 });
      outgoing.destroy();
      expect(await stored()).toEqual(NOTHING);
    });

    test("a sender that reads nothing until it has sent it all can finish, and then reads the refusal", async () => {
      const { begin } = await setUp();
      const { outgoing, reply } = begin("large.bin", { "content-length": 26 * MIB });
      await new Promise((resolve, reject) => outgoing.on("error", reject).end(Buffer.alloc(26 * MIB), resolve));
      expect(await reply).toMatchObject({ status: 413 });
    });

    test.each([{ "content-length": 2 * MIB }, {}])(
      "an upload that is cut short leaves nothing (%o)",
      async (headers) => {
        const { begin, stored, owner } = await setUp();
        const { outgoing } = begin("half.bin", headers);
        outgoing.write(randomBytes(MIB));
        await expect.poll(stored).toMatchObject({ pieces: 4 });
        expect((await owner("attachment.find", { name: "half.bin" })).attachments).toEqual([]);
        outgoing.destroy();
        await expect.poll(stored).toEqual(NOTHING);
      },
    );

    test.each([0, 1])("an upload that outlasts its hour is refused (%i bytes to go)", async (rest) => {
      const { begin, stored } = await setUp();
      const { outgoing, reply } = begin("slow.bin");
      outgoing.write(randomBytes(MIB));
      await expect.poll(stored).toMatchObject({ pieces: 4 });
      await world.advance(3601);
      outgoing.end(randomBytes(rest));
      expect(await reply).toMatchObject({ status: 400, error: { message: expect.stringContaining("over an hour") } });
      expect(await stored()).toEqual(NOTHING);
    });

    test("any content type gives the same bytes, and so does an empty file", async () => {
      const { upload, download } = await setUp();
      const types = ["application/json", "application/x-www-form-urlencoded", "text/plain; charset=utf-16", "png", ""];
      for (const bytes of [Buffer.from("\xef\xbb\xbf{a=b+c\r\n\0\xff", "latin1"), Buffer.alloc(0)]) {
        for (const [index, type] of [...types, "multipart/form-data", undefined].entries()) {
          const reply = await upload(`${index}.bin`, bytes, type === undefined ? {} : { "content-type": type });
          expect(reply, type).toMatchObject({ status: 200 });
          expect(await download(reply.attachment.id), type).toMatchObject({ status: 200, bytes });
        }
      }
    });

    test("a form or a compressed body is refused, since its bytes are not the file's", async () => {
      const { upload, stored } = await setUp();
      const form = await upload("a.txt", "--x--", { "content-type": "multipart/form-data; boundary=x" });
      expect(form.error.message).toContain("--data-binary");
      expect((await upload("a.txt", "a", { "content-encoding": "gzip" })).error.message).toContain("Content-Encoding");
      expect(await stored()).toEqual(NOTHING);
    });

    test("only the goal's members see a file, and to others it is one that does not exist", async () => {
      const { add, as, person, agent, addTodo } = await setUp();
      const id = await add("plan.txt");
      const other = await world.newGoal();
      for (const stranger of [await person(null), other.owner, await other.agent()]) {
        const [real, unknown] = [await as(stranger).download(id), await as(stranger).download("att_none")];
        expect([real.status, String(real.bytes).replace(id, "att_none")]).toEqual([404, String(unknown.bytes)]);
        expect((await as(stranger).upload("a.txt", "a")).status).toBe(404);
      }
      expect(await refusal(other.owner("attachment.get", { attachment: id }))).toBe("not_found");
      expect(await refusal(other.owner("note.add", { text: "Look", attachments: [id] }))).toBe("not_found");
      expect((await as({ token: "wrong" }).download(id)).status).toBe(401);
      expect((await as({ token: "wrong" }).upload("a.txt", "a")).status).toBe(401);

      const viewer = as(await person("viewer"));
      expect([(await viewer.download(id)).status, (await viewer.upload("a.txt", "a")).status]).toEqual([200, 403]);

      await addTodo();
      const { host, release } = await superviseTurn(await agent());
      expect(String((await as(host).download(await as(host).add("mine.txt"))).bytes)).toBe("mine.txt");
      await release();
      expect((await as(host).download(id)).status).toBe(401);
    });

    test("a turn's token reads no file of its agent's other goal", async () => {
      const [here, there] = [await setUp(), await setUp()];
      const builder = await here.agent({ goals: [here.goal, there.goal] });
      await here.addTodo();
      const { host } = await superviseTurn(builder);
      const id = await there.add("plan.txt");
      expect([(await there.as(builder).download(id)).status, (await there.as(host).download(id)).status]).toEqual([
        200, 404,
      ]);
      expect((await there.as(host).upload("a.txt", "a")).status).toBe(404);
    });

    test("no file is served as a type that a browser would run", async () => {
      const { upload, download } = await setUp();
      const [text, opaque] = ["text/plain; charset=utf-8", "application/octet-stream"];
      const served = {
        "a.html": text,
        "a.js": text,
        "a.svg": opaque,
        "a.xhtml": opaque,
        "a.pdf": opaque,
        page: opaque,
      };
      for (const [name, type] of Object.entries({ ...served, "A.PNG": "image/png" })) {
        const { attachment } = await upload(name, "<script>alert(1)</script>", { "content-type": "text/html" });
        expect((await download(attachment.id)).headers, name).toMatchObject({
          "content-type": type,
          "content-disposition": expect.stringMatching(/^attachment;/),
          "content-security-policy": "sandbox; default-src 'none'",
          "x-content-type-options": "nosniff",
        });
      }
    });

    test("an odd name comes back as it was, without its folder, and one that could mislead is refused", async () => {
      const { upload, download } = await setUp();
      const odd = ["设计 稿.png", "résumé.txt", 'a"; filename=b.html', "100%41+'(1)'.txt", "😀".repeat(200)];
      const names = [...odd.map((name) => [name, name]), ["../../etc/passwd", "passwd"], ["C:\\me\\a.txt", "a.txt"]];
      for (const [sent, kept] of names) {
        const { attachment } = await upload(sent, "x");
        const header = (await download(attachment.id)).headers["content-disposition"];
        expect([attachment.name, parse(header).parameters.filename]).toEqual([kept, kept]);
        expect(header).toMatch(/^[\x20-\x7e]+$/);
      }
      for (const name of ["", " ", "..", "a/", "a\r\nSet-Cookie: b", "a\0", "gnp.\u202eexe", "a".repeat(201)])
        expect((await upload(name, "x")).error?.message, JSON.stringify(name)).toMatch(/^name: /);
    });

    test("HEAD gives a file's size", async () => {
      const { add, download } = await setUp();
      expect((await download(await add("a.png", PNG), "HEAD")).headers["content-length"]).toBe(String(PNG.length));
    });

    test("uploads of the same name and bytes are one file, also when they race", async () => {
      const { add, stored } = await setUp();
      const ids = await Promise.all([1, 2, 3, 4].map(() => add("same.txt")));
      expect(new Set(ids).size).toBe(1);
      expect(await stored()).toEqual({ files: 1, pieces: 1, charged: 4096 });
      expect(await add("same.txt", "other bytes")).not.toBe(ids[0]);
    });

    test("of uploads that race for a goal's last room, only those that fit are kept", async () => {
      const { begin, upload, stored, sql, goal } = await setUp();
      await sql`update goal set attachment_bytes = ${MAX_GOAL_BYTES - 30_000} where id = ${goal}`;
      const racing = Array.from({ length: 8 }, (_, index) => begin(`${index}.bin`));
      for (const { outgoing } of racing) outgoing.write(randomBytes(10_000));
      await expect.poll(stored).toMatchObject({ files: 8 });
      for (const { outgoing } of racing) outgoing.end();
      const replies = await Promise.all(racing.map(({ reply }) => reply));
      expect(replies.flatMap(({ error }) => error?.code ?? [])).toEqual(Array(5).fill("limit_reached"));
      expect(await stored()).toEqual({ files: 3, pieces: 3, charged: MAX_GOAL_BYTES });
      expect((await upload("empty.txt", "")).error.message).toContain("attachment.prune");
    });

    test("attachment.get pages through text without splitting a character, and gives no text of a picture", async () => {
      const { add, owner } = await setUp();
      const whole = `a${"界😀".repeat(40_000)}`;
      const attachment = await add("long.txt", whole);
      let read = "";
      for (let offset = 0; offset !== null; ) {
        const page = await owner("attachment.get", { attachment, offset });
        [read, offset] = [read + page.text, page.next_offset];
      }
      expect(read === whole).toBe(true);
      expect((await owner("attachment.get", { attachment: await add("a.png", PNG) })).text).toBeNull();
    });
  });
}
