import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

test("every link between the docs leads to a file, and to a heading in it", () => {
  const pages = [
    "README.md",
    "CONTRIBUTING.md",
    ...readdirSync("docs", { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".md"))
      .map((name) => `docs/${name}`),
  ];
  const anchors = (page) =>
    [...readFileSync(page, "utf8").matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap((page) =>
    [
      ...readFileSync(page, "utf8")
        .replace(/```.*?```|`[^`\n]*`/gs, "x")
        .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
    ]
      .map(([link, file, anchor]) => ({
        link: `${page}: ${link}`,
        target: file ? join(dirname(page), file) : page,
        anchor,
      }))
      .filter(({ target, anchor }) => !existsSync(target) || (anchor && !anchors(target).includes(anchor)))
      .map(({ link }) => link),
  );
  expect(broken).toEqual([]);
});
