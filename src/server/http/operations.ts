import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { Actor } from "../../core/kernel/model.ts";
import { bearerToken } from "../../core/runtime/feature.ts";
import type { Service } from "../../core/runtime/service.ts";
import { parseBody } from "./body.ts";

/** Aborted if the connection closes before the reply is sent. */
export function whileConnected(reply: FastifyReply): AbortSignal {
  const gone = new AbortController();
  if (reply.raw.destroyed || reply.raw.socket?.destroyed) gone.abort();
  reply.raw.once("close", () => reply.raw.writableFinished || gone.abort());
  return gone.signal;
}

/** Runs the operation that a request names, for a caller that has been admitted. */
export function answer(
  service: Service,
  name: string,
  caller: Actor,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<object> {
  const key = request.headers["idempotency-key"];
  return service.dispatch(name, parseBody(request.body), caller, {
    idempotencyKey: typeof key === "string" ? key : undefined,
    signal: whileConnected(reply),
    log: request.log,
  });
}

export function operationRoutes(app: FastifyInstance, service: Service): void {
  const callers = new WeakMap<FastifyRequest, Actor>();
  // Before the body is read, so that a stranger cannot make the service buffer one.
  const onRequest = async (request: FastifyRequest) =>
    void callers.set(request, await service.authenticate(bearerToken(request)));

  function run(name: string, request: FastifyRequest, reply: FastifyReply): Promise<object> {
    reply.header("cache-control", "no-store");
    return answer(service, name, callers.get(request) as Actor, request, reply);
  }

  app.post<{ Params: { name: string } }>("/v1/:name", { onRequest }, (request, reply) =>
    run(request.params.name, request, reply),
  );
  for (const { name, bodyLimit } of service.operations.values()) {
    if (bodyLimit) app.post(`/v1/${name}`, { onRequest, bodyLimit }, (request, reply) => run(name, request, reply));
  }
}
