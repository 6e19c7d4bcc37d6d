import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { withEnvFile } from "../../shared/environment.ts";
import type { Manifest } from "../../shared/manifest.ts";
import { type Command, type Terminal, usageError } from "./command.ts";
import { withDotEnv } from "./identity.ts";
import { isServiceFolder, markServiceFolder } from "./private-files.ts";
import { runCli } from "./program.ts";
import { MAX_INPUT_BYTES } from "./text-file.ts";

// The build bundles this file as dist/loopgate.js, so these paths start at dist/.
const MANIFEST = new URL("./cli-manifest.json", import.meta.url);
const COMMANDS = new URL("./src/agent/cli/commands/", import.meta.url);

/** The folder may be any project's, so a `.env` that cannot be read is no failure. */
function dotEnvLines(): Terminal["env"] {
  try {
    return withEnvFile({});
  } catch {
    return {};
  }
}

async function stdin(maxBytes = MAX_INPUT_BYTES): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > maxBytes) throw usageError(`stdin is larger than the limit of ${maxBytes / 1024 / 1024} MiB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

// A reader that has seen enough, like `head`, is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

const argv = process.argv.slice(2);
const here = { env: process.env, cwd: process.cwd() };
const lines = dotEnvLines();
if (argv[0] === "serve") process.once("exit", markServiceFolder(here, lines));

process.exitCode = await runCli(
  argv,
  {
    ...withDotEnv(here.env, lines, isServiceFolder(here, lines)),
    cwd: here.cwd,
    self: [process.execPath, fileURLToPath(import.meta.url)],
    stdin,
    stdout: process.stdout,
    print: (line) => void process.stdout.write(`${line}\n`),
    warn: (line) => void process.stderr.write(`${line}\n`),
  },
  {
    manifest: JSON.parse(readFileSync(MANIFEST, "utf8")) as Manifest,
    loadCommands: async (file) =>
      Object.values((await import(new URL(`${file}.js`, COMMANDS).href)) as Record<string, Command>),
  },
);
