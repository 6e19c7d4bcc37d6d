/**
 * Files that a model names in a tool call, and those that it asks to read. Hosts run our tools without asking anyone,
 * so a path gets no further than the working folder.
 */
import { isUtf8 } from "node:buffer";
import { constants, existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, extname, isAbsolute, join, relative, sep } from "node:path";
import type { CallOptions, Client } from "../../client/client.ts";
import type { Output } from "../../client/types.ts";
import { dataDir, type Env } from "../../shared/environment.ts";
import { homeFolder } from "../cli/private-files.ts";
import { maskFields } from "../runner/secrets.ts";
import { badPath, fileAt, type LocalFile, looking, uploadPaths } from "./paths.ts";

interface Place {
  /** The folder that a file must be in, and the one in it where a relative path starts. */
  root: string;
  cwd: string;
  /** The variables whose values are masked. */
  env: Env;
}

/** Masking finds only the secrets that it knows, and these hold others. */
const HOLDS_SECRETS = /^\.(git|ssh|aws|gnupg|loopgate|netrc|npmrc|git-credentials|envrc|env(?!\.example$)(\..*)?)$/i;

/** The way from a folder to a real path, or null if the path is not in it. */
function wayIn(folder: string, real: string): string | null {
  if (!existsSync(folder)) return null;
  const way = relative(realpathSync.native(folder), real);
  return way.split(sep)[0] === ".." || isAbsolute(way) ? null : way;
}

/** A host may start its MCP servers in the home folder, which then takes in every program's saved tokens. */
function isPrivate({ root, env }: Place, real: string): boolean {
  const top = realpathSync.native(root);
  const isBelowRoot = (folder: string) => existsSync(folder) && wayIn(top, realpathSync.native(folder)) !== null;
  const [home, data] = [homeFolder(env), dataDir(env)];
  if (isBelowRoot(home) && wayIn(home, real)?.startsWith(".")) return true;
  return isBelowRoot(data) && wayIn(data, real) !== null;
}

function confinedFile(place: Place, path: string, field: string): LocalFile {
  const { root, cwd, env } = place;
  // Not `resolve`, which would take `link/..` for the folder that holds the link.
  const real = looking(field, path, () => realpathSync.native(isAbsolute(path) ? path : `${cwd}${sep}${path}`));
  const way = wayIn(root, real);
  if (way === null) throw badPath(field, path, "is outside the working folder. Only a file inside it can be attached.");
  if (way.split(sep).some((name) => HOLDS_SECRETS.test(name)) || isPrivate(place, real))
    throw badPath(field, path, "is where credentials are kept, so it cannot be attached. Describe it instead.");
  fileAt(cwd, real, field);
  // In case it has become a link or a pipe since it was looked at.
  const flag = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  return { name: basename(path), read: async () => masked(await readFile(real, { flag }), env) };
}

/** Git's rule: a file is binary if its start has a NUL. Latin-1 gives back every byte of text in an unknown encoding. */
function encodingOf(bytes: Buffer): BufferEncoding | null {
  if (bytes.length % 2 === 0 && bytes.toString("hex", 0, 2) === "fffe") return "utf16le";
  if (bytes.subarray(0, 8000).includes(0) || bytes.toString("latin1", 0, 5) === "%PDF-") return null;
  return isUtf8(bytes) ? "utf8" : "latin1";
}

function masked(bytes: Buffer, env: Env): Buffer {
  if (bytes.length % 2 === 0 && bytes.toString("hex", 0, 2) === "feff") return masked(bytes.swap16(), env).swap16();
  const encoding = encodingOf(bytes);
  return encoding ? Buffer.from(maskFields(bytes.toString(encoding), env), encoding) : bytes;
}

export function modelFiles(place: Place) {
  /** Outside the working folder, where a copy would be committed. */
  let copies: string | undefined;
  return {
    /** The input with ids in place of its paths. */
    upload: (client: Client, input: Record<string, unknown>, options: CallOptions) =>
      uploadPaths(client, input, (path, field) => confinedFile(place, path, field), options),

    /** A reply of `attachment.get`. If the file is not text, it gains the `path` of a copy, for the host's own tools. */
    async withCopy(client: Client, reply: unknown, options: CallOptions): Promise<unknown> {
      const page = reply as Output<"attachment.get">;
      if (page.text !== null) return page;
      const { id, name } = page.attachment;
      const parts = await client.download(id, options);
      copies ??= mkdtempSync(join(tmpdir(), "loopgate-files-"));
      // Somebody else chose the name, and the model may paste this path into a shell.
      const path = join(copies, id + (/^\.\w{1,20}$/.exec(extname(name))?.[0] ?? ""));
      await writeFile(path, parts);
      return { ...page, path };
    },

    close() {
      if (copies) rmSync(copies, { recursive: true, force: true });
    },
  };
}
