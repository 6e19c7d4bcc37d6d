import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path/posix";
import { expect, test } from "vitest";

const files = ["src", "jobs"]
  .flatMap((root) => readdirSync(root, { recursive: true }).map((name) => join(root, name.replaceAll("\\", "/"))))
  .filter((file) => /\.tsx?$/.test(file) && !file.startsWith("src/store/generated/"));

const source = new Map(files.map((file) => [file, readFileSync(file, "utf8")]));

/** What a file imports. `how` is "type", "lazy" or "load". */
function importsOf(file) {
  const found =
    source.get(file)?.matchAll(/^(?:import|export) (type )?(?:[^;"]*? from )?"([^"]+)";|\bimport\("([^"]+)"\)/gm) ?? [];
  return [...found].map(([, type, eager, lazy]) => {
    const name = eager ?? lazy;
    return {
      target: name.startsWith(".") ? join(dirname(file), name) : name,
      how: type ? "type" : lazy ? "lazy" : "load",
    };
  });
}

function importers(pattern, counts = (_how) => true) {
  const found = files.filter((file) => importsOf(file).some(({ target, how }) => pattern.test(target) && counts(how)));
  expect(found.length, `something imports ${pattern}`).toBeGreaterThan(0);
  return found;
}

const outside = (list, ...folders) => list.filter((file) => !folders.some((folder) => file.startsWith(folder)));

function loadedBy(entry, seen = new Set()) {
  seen.add(entry);
  for (const { target, how } of importsOf(entry)) if (how === "load" && !seen.has(target)) loadedBy(target, seen);
  return [...seen];
}

test("the kernel imports nothing of ours, and reads no clock", () => {
  const kernel = files.filter((file) => file.startsWith("src/kernel/"));
  const imported = kernel.flatMap((file) => importsOf(file).map(({ target }) => target));
  expect(new Set(outside(imported, "src/kernel/"))).toEqual(new Set(["node:crypto", "node:util"]));
  expect(kernel.filter((file) => /Date\.now|new Date\(\)|random/i.test(source.get(file)))).toEqual([]);
});

test("only the store touches the database", () => {
  expect(
    outside(
      importers(/^(postgres|pg|@prisma\/|@electric-sql\/|src\/store\/generated\/)/, (how) => how !== "type"),
      "src/store/",
    ),
  ).toEqual([]);
  expect(
    outside(
      files.filter((file) => /\bsql(<[^`]*>)?`|\bprisma\.\w+\.|\bsql\.unsafe/.test(source.get(file))),
      "src/store/",
    ),
  ).toEqual([]);
});

test("each chat SDK stays in its own folder, and no adapter imports another", () => {
  expect(outside(importers(/^@slack\//), "src/chat/slack/")).toEqual([]);
  expect(outside(importers(/^@larksuiteoapi\//), "src/chat/lark/")).toEqual([]);
  const adapters = ["src/chat/slack/", "src/chat/lark/", "src/web/"];
  for (const adapter of adapters) {
    const imported = files
      .filter((file) => file.startsWith(adapter))
      .flatMap((file) => importsOf(file).map(({ target }) => target));
    expect(
      imported.filter((target) => adapters.some((other) => other !== adapter && target.startsWith(other))),
    ).toEqual([]);
  }
});

test("the service loads no chat SDK until one is configured", () => {
  expect(loadedBy("src/service/start.ts").filter((target) => /^@(slack|larksuiteoapi)\//.test(target))).toEqual([]);
});

test.each(["src/client/index.ts", "src/agent/cli/main.ts"])("%s loads no server code", (entry) => {
  const loaded = loadedBy(entry);
  expect(loaded.length).toBeGreaterThan(3);
  expect(
    loaded.filter((target) => /^(src\/(store|service|api|operations|chat|queue)\/|jobs\/|fastify|zod)/.test(target)),
  ).toEqual([]);
});
