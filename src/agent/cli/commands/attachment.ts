/** The commands that send a file to the service, and fetch one. */
import { createWriteStream } from "node:fs";
import { rename, rm, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Output } from "../../../client/types.ts";
import { isLoopgateError } from "../../../shared/errors.ts";
import { MAX_FILE_BYTES } from "../../../shared/files.ts";
import { fileAt } from "../../attachments/paths.ts";
import { type Cli, command, usageError } from "../command.ts";
import { printable } from "../render.ts";

export const attachmentAddCommand = command({
  name: "attachment.add",
  summary: "Store a file of up to 25 MiB, and get the id by which evidence, a gate or a note can show it.",
  operation: "attachment.add",
  arguments: { "[path]": "The file; - is stdin, which needs --name" },
  examples: ["loopgate attachment add screenshot.png", "npm test | loopgate attachment add - --name tests.log"],
  async run(cli) {
    const [path] = cli.args;
    const input = await cli.input();
    const inline = input.text !== undefined || input.base64 !== undefined;
    if (inline === (path !== undefined)) throw usageError("Give either a file's path, or --text or --base64.");
    if (path === undefined) return cli.show(await cli.call("attachment.add", input));

    const file = path === "-" ? { name: null, read: () => cli.stdin(MAX_FILE_BYTES) } : fileAt(cli.cwd, path, "path");
    const name = typeof input.name === "string" ? input.name : file.name;
    if (name === null) throw usageError("A file from stdin has no name. Give it one with --name.");
    const goal = typeof input.goal === "string" ? input.goal : await cli.goal();
    cli.show({ attachment: await cli.client().upload({ goal, name, body: await file.read() }) });
  },
});

/** A terminal would obey the escape codes in somebody else's file. */
async function* forTerminal(parts: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const part of parts) {
    if (part.includes(0)) throw usageError("This file is not text. Name a file to write it to, or use a pipe.");
    yield printable(decoder.decode(part, { stream: true }).replaceAll("\r", ""));
  }
}

async function toStdout({ stdout }: Cli, parts: AsyncIterable<Uint8Array>): Promise<void> {
  await pipeline(stdout.isTTY ? forTerminal(parts) : parts, stdout, { end: false }).catch((error: unknown) => {
    // A reader that has seen enough, like `head`, is no failure.
    if ((error as NodeJS.ErrnoException).code !== "EPIPE") throw error;
  });
}

/** Whatever is there stays as it is until the new file is whole. */
async function toFile(file: string, parts: AsyncIterable<Uint8Array>): Promise<void> {
  const draft = join(file, "..", `.loopgate-${process.pid}.part`);
  try {
    await pipeline(parts, createWriteStream(draft));
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    if (isLoopgateError(error)) throw error;
    const { code } = error as NodeJS.ErrnoException;
    throw usageError(`Cannot write ${file} (${code}). Check its folder and the free space.`);
  }
}

export const attachmentGetCommand = command({
  name: "attachment.get",
  summary: "Write an attachment to a file or to standard output. With --attachment or --json, show its details.",
  operation: "attachment.get",
  arguments: { "[id]": "The attachment to fetch", "[file]": "Where to write (default: standard output)" },
  examples: ["loopgate attachment get <id> screenshot.png", "loopgate attachment get <id> | git apply"],
  async run(cli) {
    const [id, named = "-"] = cli.args;
    const input = await cli.input();
    if (id === undefined && !input.attachment) throw usageError("Name the attachment by its id.");
    if (id === undefined || (cli.json && named === "-")) {
      const page = (await cli.call("attachment.get", { attachment: id, ...input })) as Output<"attachment.get">;
      return cli.show(page);
    }
    if (input.offset !== undefined) throw usageError("--offset goes with --attachment. A file is fetched whole.");
    if (named === "-") return toStdout(cli, await cli.client().download(id));

    const file = resolve(cli.cwd, named);
    if ((await stat(file).catch(() => undefined))?.isFile() === false)
      throw usageError(`${file} is not a plain file. Name one.`);
    await toFile(file, await cli.client().download(id));
    const { size } = await stat(file);
    cli.show({ file, bytes: size }, `Wrote ${size} bytes to ${file}.`);
  },
});
