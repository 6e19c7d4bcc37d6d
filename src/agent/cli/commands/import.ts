import { open } from "node:fs/promises";
import { resolve } from "node:path";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { command } from "../command.ts";
import { usageError } from "../exit.ts";
import { replyOf, transfer } from "../transfer.ts";

const GZIP = "1f8b";

/** Compression is told by the file's first bytes, whatever its name. */
async function* contents(path: string): AsyncGenerator<Uint8Array> {
  try {
    const file = await open(path);
    const { buffer } = await file.read(Buffer.alloc(2), 0, 2, 0);
    const bytes = file.createReadStream({ start: 0 });
    yield* buffer.toString("hex") === GZIP ? pipeline(bytes, createGunzip(), () => {}) : bytes;
  } catch (error) {
    const { code = "" } = error as NodeJS.ErrnoException;
    if (code.startsWith("Z_")) throw usageError(`${path} is truncated or damaged. Nothing was imported. Export again.`);
    throw /^E(NOENT|ACCES|ISDIR|NOTDIR|IO|SPIPE)$/.test(code)
      ? usageError(`Cannot read ${path} (${code}). Name a file that \`loopgate export\` wrote.`)
      : error;
  }
}

export default command({
  summary: "Fill a new service from a file that `loopgate export` wrote. All of it is imported, or none.",
  arguments: { "<file>": "The export, compressed or not" },
  examples: ["loopgate import backup.jsonl.gz"],
  async run(cli) {
    const admin = cli.identity("operator");
    const response = await transfer(admin, "/admin/import", contents(resolve(cli.cwd, cli.args[0] ?? "")));
    const reply = (await replyOf(response, admin)) as { rows: Record<string, number> };
    const total = Object.values(reply.rows).reduce((sum, count) => sum + count, 0);
    cli.show(
      reply,
      `Imported ${total} rows. Goals: ${reply.rows.goal ?? 0}. Tokens work as before. Set each wake_url again, with agent.update, for a new wake secret.`,
    );
  },
});
