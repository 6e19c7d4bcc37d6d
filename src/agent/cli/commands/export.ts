import { createWriteStream } from "node:fs";
import { rename, rm, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { PassThrough } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { LoopgateError } from "../../../shared/errors.ts";
import { command } from "../command.ts";
import { usageError } from "../exit.ts";
import { transfer } from "../transfer.ts";

export default command({
  summary: "Write all of the service's data to a file: a backup, or a move to another database.",
  arguments: { "<file>": "Where to write; compressed if it ends in .gz" },
  examples: ["loopgate export backup.jsonl.gz"],
  async run(cli) {
    const file = resolve(cli.cwd, cli.args[0] ?? "");
    if ((await stat(file).catch(() => undefined))?.isFile() === false)
      throw usageError(`${file} is not a plain file. Name one.`);
    const response = await transfer(cli.identity("operator"), "/admin/export");
    if (!response.headers["content-type"]?.includes("ndjson")) {
      response.destroy();
      throw new LoopgateError("unavailable", "The reply is not an export. Check LOOPGATE_URL.", 0);
    }
    // The last backup stays as it is until the new one is whole.
    const draft = `${file}.${process.pid}.part`;
    try {
      const encode = /\.gz$/i.test(file) ? createGzip() : new PassThrough();
      await pipeline(response, encode, createWriteStream(draft, { mode: 0o600, flush: true }));
      await rename(draft, file);
    } catch (error) {
      await rm(draft, { force: true }).catch(() => {});
      const { code, syscall } = error as NodeJS.ErrnoException;
      if (syscall && code !== "ECONNRESET")
        throw usageError(`Cannot write ${file} (${code}). Check its folder and the free space.`);
      throw new LoopgateError("unavailable", "The export was cut off, and nothing was written. Try again.", 0, {
        cause: error,
      });
    }
    const { size } = await stat(file);
    cli.show({ file, bytes: size }, `Exported to ${file} (${size} bytes).`);
  },
});
