/** The service takes `attachments` as ids. On the caller's own machine they may be paths, which are uploaded first. */
import { accessSync, constants, openAsBlob, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { CallOptions, Client } from "../../client/client.ts";
import { LoopgateError } from "../../shared/errors.ts";
import { MAX_FILE_BYTES } from "../../shared/files.ts";
import { isRecord } from "../../shared/json.ts";

const ID = /^att_[a-z\d]+$/i;
const MOST_IN_A_LIST = 20;

/** A file that has been found fit to send, and is read only when its turn comes. */
export interface LocalFile {
  name: string;
  read(): Promise<Blob | Uint8Array>;
}

export function badPath(field: string, path: string, cause: string): LoopgateError {
  return new LoopgateError("invalid_input", `${field}: ${JSON.stringify(path.slice(-200))} ${cause}`, 400);
}

function unreadable(field: string, path: string, error: unknown): LoopgateError {
  const { code } = error as NodeJS.ErrnoException;
  return badPath(field, path, `${code === "ENOENT" ? "does not exist" : `cannot be read (${code})`}. Check the path.`);
}

/** Runs a look at the file system, and words its failure for the caller. */
export function looking<Value>(field: string, path: string, look: () => Value): Value {
  try {
    return look();
  } catch (error) {
    throw unreadable(field, path, error);
  }
}

/** Any regular file within the limit. It is read from disk as it is sent. */
export function fileAt(cwd: string, path: string, field: string): LocalFile {
  const whole = resolve(cwd, path);
  const stats = looking(field, path, () => statSync(whole));
  if (!stats.isFile()) throw badPath(field, path, "is not a regular file. Name one.");
  if (stats.size > MAX_FILE_BYTES) {
    const { message } = badPath(field, path, "is larger than 25 MiB. Send a smaller file, or link to it.");
    throw new LoopgateError("too_large", message, 413);
  }
  looking(field, path, () => accessSync(whole, constants.R_OK));
  return { name: basename(whole), read: () => openAsBlob(whole) };
}

/** Each list of attachments in a body, by its field's name. Whatever is no list is left for the service to refuse. */
function listsIn(body: Record<string, unknown>): [field: string, list: unknown[]][] {
  const evidence: unknown[] = Array.isArray(body.evidence) ? body.evidence : [];
  const owners = [["", body], ...evidence.map((one, index) => [`evidence[${index}].`, one] as const)] as const;
  return owners.flatMap(([prefix, owner]) =>
    isRecord(owner) && Array.isArray(owner.attachments) ? [[`${prefix}attachments`, owner.attachments] as const] : [],
  );
}

/** The body with ids in place of its paths. Every path is checked before any file is sent. */
export async function uploadPaths(
  client: Client,
  given: Record<string, unknown>,
  find: (path: string, field: string) => LocalFile,
  options: CallOptions = {},
): Promise<Record<string, unknown>> {
  if (listsIn(given).length === 0) return given;
  const body = structuredClone(given);
  const named = listsIn(body).flatMap(([field, list]) => {
    if (list.length > MOST_IN_A_LIST)
      throw new LoopgateError("invalid_input", `${field}: may have at most ${MOST_IN_A_LIST} files. Send fewer.`, 400);
    return list.flatMap((item, index) =>
      typeof item === "string" && !ID.test(item.trim()) ? { list, index, file: find(item, `${field}[${index}]`) } : [],
    );
  });
  const goal = typeof body.goal === "string" ? body.goal : undefined;
  for (const { list, index, file } of named)
    list[index] = (await client.upload({ goal, name: file.name, body: await file.read() }, options)).id;
  return body;
}
