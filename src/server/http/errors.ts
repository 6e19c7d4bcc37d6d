import type { FastifyReply, FastifyRequest } from "fastify";
import { Refusal } from "../../core/kernel/refusal.ts";
import { asRefusal } from "../../core/runtime/log.ts";

const HEADERS: Readonly<Record<number, Record<string, string>>> = {
  401: { "www-authenticate": "Bearer" },
  429: { "retry-after": "1" },
  503: { "retry-after": "1" },
};

/** Fastify's own complaints about a request, in our shape. */
function fromFastify(error: unknown, request: FastifyRequest): Refusal | undefined {
  if (!(error instanceof Error) || !("statusCode" in error) || Number(error.statusCode) >= 500) return undefined;
  if (error.statusCode !== 413) return new Refusal("invalid_input", `The request could not be read: ${error.message}.`);
  const mebibytes = request.routeOptions.bodyLimit / 1024 ** 2;
  return new Refusal("too_large", `body: is larger than ${mebibytes} MiB. Send less, or link to the rest.`);
}

export function sendError(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
  const { status, code, message } = fromFastify(error, request) ?? asRefusal(error, request.log);
  void reply
    .code(status)
    .headers(HEADERS[status] ?? {})
    .send({ error: { code, message } });
}
