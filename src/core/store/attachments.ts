/** Files go into Postgres and come out of it a piece at a time, with no transaction open while the caller is waited for. */
import { createHash } from "node:crypto";
import { MAX_FILE_BYTES, requireRoomFor, requireSmallEnough, roomTakenBy } from "../kernel/attachment.ts";
import { requireNotClosed } from "../kernel/decision.ts";
import type { Attachment } from "../kernel/model.ts";
import { Refusal } from "../kernel/refusal.ts";
import { DETAILS, IS_WHOLE } from "./facts/attachments.ts";
import { nothing } from "./facts/load.ts";
import type { Sql } from "./sql.ts";
import type { Store } from "./store.ts";
import type { Tx } from "./transaction.ts";
import { newId } from "./write.ts";

const CHUNK_BYTES = 256 * 1024;
/** How long a file is kept if it is never attached to anything. */
const KEEP_UNUSED_HOURS = 24;

export async function findAttachment(sql: Sql, id: string) {
  const [row] = await sql<(Attachment & { goal: string; removed_at: Date | null })[]>`
    select ${sql.unsafe(DETAILS)}, goal, removed_at from attachment a where id = ${id} and sha256 is not null`;
  return row;
}

/** Newest first, and only those attached between two events if they are given. Bundles are for runners, not readers. */
export function attachmentsOfTodo(sql: Sql, todo: string, limit: number, [from, to] = [0, 2 ** 31 - 1]) {
  return sql<Attachment[]>`
    select ${sql.unsafe(DETAILS)} from (
      select attachment, max(seq) as seq from (
        select * from attachment_use where todo = ${todo} and seq between ${from} and ${to} order by seq desc limit ${limit * 2}
      ) recent group by attachment
    ) used join attachment a on a.id = used.attachment
    where ${sql.unsafe(IS_WHOLE)} and a.name !~ '^[0-9a-f]{40,64}[.]bundle$' order by used.seq desc, a.id desc limit ${limit}`;
}

export function attachmentsNamed(sql: Sql, goal: string, name: string, limit: number) {
  return sql<Attachment[]>`
    select ${sql.unsafe(DETAILS)} from attachment a
    where goal = ${goal} and name = ${name} and ${sql.unsafe(IS_WHOLE)} order by created_at desc limit ${limit}`;
}

/** A file's bytes from `start`. It throws if the file is removed meanwhile, so that a part never passes for the whole. */
export async function* readAttachment(sql: Sql, { id, bytes }: Attachment, start = 0): AsyncGenerator<Buffer> {
  for (let position = Math.floor(start / CHUNK_BYTES); position * CHUNK_BYTES < bytes; position++) {
    const [chunk] = await sql<{ data: Buffer }[]>`
      select data from attachment_chunk where attachment = ${id} and position = ${position}`;
    if (!chunk) throw new Error(`The attachment ${id} was removed while it was being read.`);
    yield chunk.data.subarray(Math.max(0, start - position * CHUNK_BYTES));
  }
}

/** At most `most` bytes of a file, from `start`. */
export async function readPart(sql: Sql, file: Attachment, most = MAX_FILE_BYTES, start = 0): Promise<Buffer> {
  const parts: Buffer[] = [];
  let length = 0;
  for await (const part of readAttachment(sql, file, start)) {
    parts.push(part);
    if ((length += part.length) >= most) break;
  }
  return Buffer.concat(parts, Math.min(length, most));
}

/** The same buffer is given each time, so each piece must be stored before the next is asked for. */
async function* inChunks(body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): AsyncGenerator<Buffer> {
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  let [filled, received] = [0, 0];
  for await (let rest of body) {
    requireSmallEnough((received += rest.length));
    while (filled + rest.length >= CHUNK_BYTES) {
      chunk.set(rest.subarray(0, CHUNK_BYTES - filled), filled);
      [rest, filled] = [rest.subarray(CHUNK_BYTES - filled), 0];
      yield chunk;
    }
    chunk.set(rest, filled);
    filled += rest.length;
  }
  if (filled > 0) yield chunk.subarray(0, filled);
}

export interface Upload extends Pick<Attachment, "name" | "media_type"> {
  goal: string;
  /** Its size, if that is known beforehand. */
  bytes?: number;
  body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

const tookTooLong = () =>
  new Refusal("invalid_input", "body: took over an hour to arrive, so nothing was stored. Send it again.");

/** The same name and bytes give the same attachment, so an upload is safe to repeat. */
export async function writeAttachment(store: Store, sql: Sql, upload: Upload): Promise<{ attachment: Attachment }> {
  const { goal, name, media_type, bytes: declared = 0 } = upload;
  const state = await store.readGoal(goal);
  requireNotClosed(state.goal);
  requireSmallEnough(declared);
  requireRoomFor(state.goal, declared);

  const id = newId("att");
  const hash = createHash("sha256");
  // If this process dies, retention finds the row when it is due.
  await sql`
    insert into attachment (id, goal, name, media_type, bytes, by, created_at, due_at)
    values (${id}, ${goal}, ${name}, ${media_type}, 0, ${state.actor.id}, loopgate_now(), loopgate_now() + interval '1 hour')`;
  try {
    let [bytes, position] = [0, 0];
    for await (const chunk of inChunks(upload.body)) {
      bytes += chunk.length;
      hash.update(chunk);
      // The driver would send bytes as hex, and its larger copies would wait in memory to be collected.
      const { count } = await sql`
        insert into attachment_chunk (attachment, position, data)
        select id, ${position++}, decode(${chunk.toString("base64")}, 'base64') from attachment where id = ${id} for key share`;
      if (count === 0) throw tookTooLong();
    }
    return await store.change((tx) => complete(tx, goal, { id, name, bytes, media_type }, hash.digest("hex")));
  } finally {
    await sql`delete from attachment where id = ${id} and sha256 is null`;
  }
}

async function complete(tx: Tx, goal: string, file: Attachment, sha256: string) {
  const { sql } = tx;
  // Under the goal's lock, so that two uploads cannot both take the last room, and retention cannot take the twin.
  await tx.decide(goal, nothing, () => {});
  const due = sql`greatest(due_at, loopgate_now() + ${KEEP_UNUSED_HOURS}::int * interval '1 hour')`;
  // A file that is sent again counts as new, since its sender is about to use it.
  const [twin] = await sql<Attachment[]>`
    update attachment a set created_at = loopgate_now(), due_at = ${due}
    where goal = ${goal} and name = ${file.name} and sha256 = ${sha256} and removed_at is null
    returning ${sql.unsafe(DETAILS)}`;
  if (twin) return { attachment: twin };
  await tx.decide(goal, nothing, (draft) => {
    requireRoomFor(draft.goal, file.bytes);
    draft.goal.attachment_bytes += roomTakenBy(file.bytes);
  });
  const { count } = await sql`
    update attachment set sha256 = ${sha256}, bytes = ${file.bytes}, created_at = loopgate_now(), due_at = ${due}
    where id = ${file.id}`;
  if (count === 0) throw tookTooLong();
  return { attachment: file };
}
