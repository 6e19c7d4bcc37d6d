import { expect, test } from "vitest";
import { table } from "../../../src/agent/cli/render.ts";

test("columns line up when a cell has wide, joined or combining characters", () => {
  const rows = ["abcd", "目标", "👩‍💻", "e\u0301"].map((agent) => ({ agent, title: "x" }));
  expect(table(rows)).toEqual(["AGENT  TITLE", "abcd   x", "目标   x", "👩‍💻     x", "e\u0301      x"]);
});
