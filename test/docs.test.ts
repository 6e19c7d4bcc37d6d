import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const filesUnder = (folder, ending) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => ending.test(name))
    .map((name) => `${folder}/${name}`);

const DOCS = filesUnder("docs", /\.md$/);
const PAGES = ["README.md", "CONTRIBUTING.md", ...DOCS, ...filesUnder("examples", /\.md$/)];

const read = (path) => readFileSync(path, "utf8");
const withoutBlocks = (page) => read(page).replace(/```.*?```/gs, "");

function anchors(page) {
  return [...withoutBlocks(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

function links(page) {
  const prose = withoutBlocks(page).replace(/`[^`\n]*`/g, "x");
  return [...prose.matchAll(/(?:\]\(|<img src=")(?!https?:)([^)#"]*)(?:#([^)]*))?[)"]/g)].map(
    ([link, file, anchor]) => ({ link: `${page}: ${link}`, target: file ? join(dirname(page), file) : page, anchor }),
  );
}

test("every link between the docs leads to a file, and to a heading in it", () => {
  const broken = PAGES.flatMap(links).filter(
    ({ target, anchor }) => !existsSync(target) || (anchor && !anchors(target).includes(anchor)),
  );
  expect(broken.map(({ link }) => link)).toEqual([]);
});

test("the README links to every page", () => {
  const linked = links("README.md").map(({ target }) => target);
  expect(DOCS.filter((page) => !linked.includes(page))).toEqual([]);
});

/** A path with a `<placeholder>` or a `*` is a pattern, and one in a code block may be a file that the reader makes. */
test("every source path that a page names exists", () => {
  const missing = PAGES.flatMap((page) =>
    [...withoutBlocks(page).matchAll(/`((?:src|test|jobs|scripts|bench|prisma|lanes|examples|docs|\.ci)\/[\w./-]*)`/g)]
      .filter(([, path]) => !existsSync(path))
      .map(([, path]) => `${page}: ${path}`),
  );
  expect(missing).toEqual([]);
});

test("every page that the code names exists", () => {
  const sources = ["src", "jobs", "scripts", "bench"].flatMap((folder) => filesUnder(folder, /\.tsx?$/));
  const missing = [".env.example", ...sources].flatMap((file) =>
    [...read(file).matchAll(/\bdocs\/[\w/-]+\.md/g)]
      .filter(([path]) => !existsSync(path))
      .map(([path]) => `${file}: ${path}`),
  );
  expect(missing).toEqual([]);
});
