/** The two routes for files, over plain HTTP with no client of ours in between. */
import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";

/** A picture of one pixel. */
export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);

export function fileRoutes(url, goal, { token }) {
  const authorization = `Bearer ${token}`;

  /** An upload whose body the test writes. Without a `content-length` it is chunked. */
  function begin(name, headers = {}) {
    const outgoing = request(`${url}/v1/attachments?${new URLSearchParams({ goal, name })}`, {
      method: "POST",
      headers: { authorization, ...headers },
    });
    outgoing.on("error", () => {});
    const reply = once(outgoing, "response").then(async ([incoming]) => ({
      status: incoming.statusCode,
      ...(await json(incoming)),
    }));
    reply.catch(() => {});
    return { outgoing, reply };
  }

  function upload(name, body, headers = {}) {
    const { outgoing, reply } = begin(name, headers);
    outgoing.end(body);
    return reply;
  }

  async function download(id, method = "GET") {
    const response = await fetch(`${url}/v1/attachments/${id}`, { method, headers: { authorization } });
    const bytes = Buffer.from(await response.arrayBuffer());
    return { status: response.status, headers: Object.fromEntries(response.headers), bytes };
  }

  return { begin, upload, download, add: async (name, body = name) => (await upload(name, body)).attachment.id };
}

/** What the database holds of a goal's files, whole or not. No operation shows an unfinished upload. */
export async function storedIn(sql, goal) {
  const [row] = await sql`
    select (select count(*) from attachment where goal = ${goal}) as files,
      (select count(*) from attachment_chunk join attachment a on a.id = attachment where goal = ${goal}) as pieces,
      (select attachment_bytes from goal where id = ${goal}) as charged`;
  return { files: Number(row.files), pieces: Number(row.pieces), charged: row.charged };
}

export const NOTHING = { files: 0, pieces: 0, charged: 0 };
