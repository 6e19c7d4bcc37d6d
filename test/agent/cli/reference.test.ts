import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { generatedFiles } from "../../../scripts/reference/files.ts";
import { packagePath } from "../../../src/shared/package-root.ts";

test("the generated files are current (if not: npm run docs)", async () => {
  for (const [path, text] of Object.entries(await generatedFiles())) {
    expect(readFileSync(packagePath(path), "utf8").replaceAll("\r\n", "\n"), path).toBe(text);
  }
});
