import { cp, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../../src/shared/package-root.ts";

/** Safeguards that can be taken out of a copy of the build, and the check that must then fail. */
export const MUTATIONS = {
  fencing: {
    file: "dist/src/core/kernel/lease.js",
    find: /export function requireOwnTurn\(draft, id\) \{/,
    replace: "$& return { turn: turnIn(draft, id), todo: todoIn(draft, turnIn(draft, id).todo) };",
    caughtBy: "stale write",
  },
  money: {
    file: "dist/src/core/kernel/quota.js",
    find: /const RESOURCES = \["slots", "usd", "tokens"\];/,
    replace: 'const RESOURCES = ["slots", "tokens"];',
    caughtBy: "overspent",
  },
  sweep: {
    file: "dist/src/core/runtime/queue/start.js",
    find: /await sweep\(queue\);/,
    replace: "",
    caughtBy: "card out of date",
  },
};
export type Mutation = keyof typeof MUTATIONS;

/** A copy of the build, which nothing rebuilds during a run. The product has no switch for a mutation. */
export async function copyBuild(mutation?: Mutation) {
  const root = await mkdtemp(join(tmpdir(), "loopgate-build-"));
  for (const part of ["dist", "package.json", "prisma"])
    await cp(packagePath(part), join(root, part), { recursive: true });
  for (const part of ["node_modules", "lanes"]) await symlink(packagePath(part), join(root, part));
  if (mutation) {
    const { file, find, replace } = MUTATIONS[mutation];
    const source = await readFile(join(root, file), "utf8");
    const mutated = source.replace(find, replace);
    if (mutated === source) throw new Error(`${file} no longer has ${find}. Update test/soak/mutate.ts.`);
    await writeFile(join(root, file), mutated);
  }
  return { cli: join(root, "dist", "loopgate.js"), remove: () => rm(root, { recursive: true }) };
}
