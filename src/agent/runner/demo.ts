/** The demo's second half: the real runner and lander, in a throwaway repository, with a script for an agent. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../../shared/environment.ts";
import { temporaryFolder } from "../cli/private-files.ts";
import { privateCommit, runGit } from "../git/repository.ts";
import { runToEnd } from "../process-tree.ts";

const PROJECT = {
  "README.md": "# Shop\n\nIt keeps a list of orders.\n",
  "orders.mjs":
    'export const orders = [\n  { id: 1, item: "Tea, green", price: 4.5 },\n  { id: 2, item: "Mug", price: 12 },\n];\n',
};

const AGENT = `
if ! head -n 1 | grep -q "Write the CSV encoder"; then
  exec "$@" turn finish --outcome blocked --summary "The demo's agent is a script, and knows only its own todos."
fi
if test -f csv.mjs; then
  echo "I am only a script, so I cannot act on your comment. Here is the same work again."
  exit
fi
cat > csv.mjs <<'END'
const field = (value) => (/[",\\n]/.test(value) ? '"' + String(value).replaceAll('"', '""') + '"' : value);

/** The first row names the columns. */
export function toCsv(rows) {
  const names = Object.keys(rows[0] ?? {});
  const lines = [names, ...rows.map((row) => names.map((name) => row[name]))];
  return lines.map((line) => line.map(field).join(",")).join("\\n");
}
END
cat > csv.test.mjs <<'END'
import assert from "node:assert/strict";
import test from "node:test";
import { toCsv } from "./csv.mjs";
import { orders } from "./orders.mjs";

test("a field with a comma is quoted", () => {
  assert.equal(toCsv(orders), 'id,item,price\\n1,"Tea, green",4.5\\n2,Mug,12');
});
END
printf '\\nCall toCsv(orders) to export them as CSV.\\n' >> README.md
echo "I added toCsv, which turns orders into CSV and quotes any field that holds a comma. It has a test."
`;

/** Every start then makes the same first commit, so a review that was left open can still land. */
const FIXED_DATES = { GIT_AUTHOR_DATE: "2026-01-01T00:00:00Z", GIT_COMMITTER_DATE: "2026-01-01T00:00:00Z" };

export interface DemoRun {
  /** The arguments that start this CLI. */
  self: string[];
  /** The agent's `LOOPGATE_*` settings. */
  settings: Env;
  signal: AbortSignal;
  /** Is told where the repository is, once it exists. */
  onStart(folder: string): void;
}

/** Runs until the signal fires or the goal is closed, and then removes the repository. */
export async function runInDemoRepository({ self, settings, signal, onStart }: DemoRun): Promise<void> {
  const home = temporaryFolder();
  process.once("exit", home.remove);
  try {
    const env = {
      PATH: process.env.PATH,
      HOME: home.path,
      GIT_CONFIG_NOSYSTEM: "1",
      NODE: process.execPath,
      ...settings,
    };
    const shop = { root: join(home.path, "shop"), gitDir: null, env };
    mkdirSync(shop.root);
    for (const [name, text] of Object.entries(PROJECT)) writeFileSync(join(shop.root, name), text);
    await runGit(shop, ["init", "--quiet", "--initial-branch=main"]);
    await runGit(shop, ["add", "--all"]);
    const first = await privateCommit(
      shop,
      await runGit(shop, ["write-tree"]),
      [],
      "Keep a list of orders",
      FIXED_DATES,
    );
    await runGit(shop, ["update-ref", "HEAD", first]);
    onStart(shop.root);

    let said = "";
    const flags = ["--land", "--resume", "--check", 'tests="$NODE" --test'];
    const argv = [...self, "run", ...flags, "--", "sh", "-c", AGENT, "agent", ...self];
    const code = await runToEnd({
      argv,
      cwd: shop.root,
      env,
      signal,
      onOutput: (_, text) => (said = (said + text).slice(-500)),
    });
    if (code !== 0 && !signal.aborted) throw new Error(said.trim().split("\n").at(-1));
  } finally {
    process.off("exit", home.remove);
    home.remove();
  }
}
