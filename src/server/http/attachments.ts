/** The two routes whose bodies are files, and not JSON. */
import type { IncomingMessage } from "node:http";
import { finished, Readable } from "node:stream";
import { create as contentDisposition } from "content-disposition";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import type { Actor } from "../../core/kernel/model.ts";
import { Refusal } from "../../core/kernel/refusal.ts";
import {
  addAttachment,
  FileName,
  getAttachment,
  mediaTypeOf,
  visibleAttachment,
} from "../../core/operations/attachment.ts";
import { AttachmentId, GoalId } from "../../core/operations/inputs/basic.ts";
import { accessFor } from "../../core/operations/invoke.ts";
import { parseInput } from "../../core/operations/parse.ts";
import { bearerToken } from "../../core/runtime/feature.ts";
import type { Service } from "../../core/runtime/service.ts";
import { readAttachment, writeAttachment } from "../../core/store/attachments.ts";
import { storeFor } from "../../core/store/store.ts";
import { isPicture } from "../../shared/files.ts";

/** An upload that sends nothing for this long is ended. */
const SILENCE_MS = 60_000;

const OPAQUE = "application/octet-stream";

const Query = z.strictObject({ goal: GoalId, name: FileName });

/** A browser is given a picture, plain text or opaque bytes, and never a type that it would run, such as HTML or SVG. */
function harmlessType(type: string): string {
  if (isPicture(type)) return type;
  return /^text\/|json$/.test(type) ? "text/plain; charset=utf-8" : OPAQUE;
}

export async function sendAttachment(service: Service, caller: Actor, typed: string, reply: FastifyReply) {
  const { sql } = service.database;
  const { id } = parseInput(z.object({ id: AttachmentId }), { id: typed });
  const file = await visibleAttachment(storeFor(service, accessFor(getAttachment, caller, true)), sql, id);
  return reply
    .headers({
      "content-type": harmlessType(file.media_type),
      "content-length": file.bytes,
      "content-disposition": contentDisposition(file.name),
      "content-security-policy": "sandbox; default-src 'none'",
      "x-content-type-options": "nosniff",
      "cache-control": "no-store",
    })
    .send(Readable.from(reply.request.method === "HEAD" ? [] : readAttachment(sql, file), { objectMode: false }));
}

/**
 * What is left of a refused file is read and dropped, since many senders read no reply until they have sent it all.
 * One that never ends is cut off.
 */
function dropRest(raw: IncomingMessage): void {
  if (raw.complete || raw.destroyed) return void raw.resume();
  const { socket } = raw;
  const cut = setTimeout(() => raw.complete || socket.destroy(), SILENCE_MS).unref();
  finished(raw.resume(), () => clearTimeout(cut));
}

async function receive(service: Service, request: FastifyRequest) {
  const { raw, headers } = request;
  const caller = await service.authenticate(bearerToken(request));
  const { goal, name } = parseInput(Query, { ...(request.query as object) });
  if (/^multipart\/form-data\s*;.*boundary=/i.test(raw.headers["content-type"] ?? ""))
    throw new Refusal("invalid_input", "body: is a form. Send the file itself, as curl --data-binary @file does.");
  if (!/^(identity)?$/i.test(headers["content-encoding"] ?? ""))
    throw new Refusal("invalid_input", "Content-Encoding: is not supported. Send the file as it is.");
  raw.setTimeout(SILENCE_MS);
  return writeAttachment(storeFor(service, accessFor(addAttachment, caller, true)), service.database.sql, {
    goal,
    name,
    media_type: mediaTypeOf(name),
    bytes: Number(headers["content-length"] ?? 0),
    body: raw.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>,
  });
}

export function attachmentRoutes(app: FastifyInstance, service: Service): void {
  // The handler reads the body itself, once it knows that the caller may send one.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", (_request, _body, done) => done(null));
  // Fastify refuses a type that it cannot parse, and here the type means nothing.
  const onRequest = async (request: FastifyRequest) => {
    request.headers = { "content-type": OPAQUE };
  };

  app.post("/v1/attachments", { onRequest }, async (request, reply) => {
    reply.header("cache-control", "no-store");
    try {
      return await receive(service, request);
    } catch (error) {
      if (!request.raw.errored) throw error;
      throw new Refusal("invalid_input", "body: was cut short, so nothing was stored. Send it again.");
    } finally {
      dropRest(request.raw);
    }
  });

  app.get<{ Params: { id: string } }>("/v1/attachments/:id", async (request, reply) =>
    sendAttachment(service, await service.authenticate(bearerToken(request)), request.params.id, reply),
  );
}
