/** The real hosts, from their makers' npm packages. They are no dependency of ours: only these tests install them. */
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { cachedFolder } from "../../support/cache.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { type Script, startModel, type Wire } from "./model.ts";

const PINNED = {
  "@anthropic-ai/claude-code": "2.1.358",
  "@openai/codex": "0.177.3",
  "opencode-ai": "1.19.5",
  "@google/gemini-cli": "0.72.0",
};

/** These put in place the binary that npm has already fetched. No other package's script is run. */
const INSTALL_SCRIPTS = { "@anthropic-ai/claude-code": "install.cjs", "opencode-ai": "postinstall.mjs" };

async function install(folder: string): Promise<void> {
  const run = promisify(execFile);
  await writeFile(join(folder, "package.json"), JSON.stringify({ private: true, dependencies: PINNED }));
  await run("npm", ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder], { cwd: folder });
  for (const [name, script] of Object.entries(INSTALL_SCRIPTS))
    await run(process.execPath, [script], { cwd: join(folder, "node_modules", name) });
}

const key = `hosts-${createHash("sha256").update(JSON.stringify(PINNED)).digest("hex").slice(0, 12)}`;
const bin = join(await cachedFolder(key, install), "node_modules", ".bin");

/** What it takes to run one host with no network. */
export interface OfflineHost {
  name: string;
  wire(): Wire;
  /** Writes its settings into an empty HOME, and gives the variables that point it at the model, with a dummy key. */
  prepare(home: string, modelUrl: string): Record<string, string>;
}

/** A scripted model, and the whole environment of a host that talks to nothing else. */
export async function offline(host: OfflineHost, script: Script = []) {
  const model = await startModel(host.wire(), script);
  // Otherwise `npm test` asks the registry for news of npm.
  const home = scratchFolder({ ".npmrc": "update-notifier=false\n" });
  const PATH = [bin, dirname(process.execPath), "/usr/local/bin", "/usr/bin", "/bin"].join(":");
  return { model, home, env: { PATH, HOME: home, TMPDIR: scratchFolder(), ...host.prepare(home, model.url) } };
}
