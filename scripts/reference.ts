/** Writes the files that are generated from the code. A test fails while they are out of date. */
import { writeFileSync } from "node:fs";
import { packagePath } from "../src/shared/package-root.ts";
import { generatedFiles } from "./reference/files.ts";

for (const [path, text] of Object.entries(await generatedFiles())) writeFileSync(packagePath(path), text);
