/**
 * A stream of server-sent events that names which of a person's goals have changed, and carries nothing else but the
 * time. The session and the memberships are read again before each event, so it cannot outlive either.
 */
import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { FastifyReply, FastifyRequest } from "fastify";
import { Refusal } from "../../core/kernel/refusal.ts";
import type { Service } from "../../core/runtime/service.ts";
import { goalVersions } from "../../core/store/reads/lists.ts";
import { databaseNow } from "../../core/store/sql.ts";
import { whileConnected } from "../http/operations.ts";
import { sessionOf } from "./session.ts";

const HEARTBEAT_MS = 5000;
/** A burst of changes becomes one event. */
const PAUSE_MS = 400;
const MAX_GOALS = 1000;
const MAX_STREAMS_PER_PERSON = 20;

interface Stream {
  person: string;
  wake(): void;
}

function differences(before: Map<string, number>, after: Map<string, number>): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].filter((goal) => before.get(goal) !== after.get(goal));
}

async function pump(
  service: Service,
  stream: Stream,
  session: string | undefined,
  out: PassThrough,
  gone: AbortSignal,
) {
  const { sql } = service.database;
  let seen = new Map<string, number>();
  while (!gone.aborted && !service.stopping.aborted && !out.writableNeedDrain) {
    const woken = new Promise<void>((resolve) => (stream.wake = resolve));
    const watch = (goal: string) => service.hints.watch(goal, "*", stream.wake);
    const watches = [...seen.keys()].map(watch);
    const heartbeat = setTimeout(stream.wake, HEARTBEAT_MS);
    try {
      const [versions, now] = await Promise.all([goalVersions(sql, stream.person, MAX_GOALS), databaseNow(sql)]);
      await service.authenticate(session, "session");
      out.write(`data: ${JSON.stringify({ changed: differences(seen, versions), now })}\n\n`);
      // A goal that is new here was not being watched while it was read.
      if ([...versions.keys()].some((goal) => !seen.has(goal))) stream.wake();
      seen = versions;
      await Promise.all([woken, sleep(PAUSE_MS)]);
    } finally {
      clearTimeout(heartbeat);
      for (const unwatch of watches) unwatch();
    }
  }
}

export function liveStreams(service: Service) {
  const streams = new Set<Stream>();
  function recheck(): void {
    for (const stream of streams) stream.wake();
  }
  service.stopping.addEventListener("abort", recheck);

  async function handle(request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> {
    const session = sessionOf(request);
    const { id: person } = await service.authenticate(session, "session");
    if ([...streams].filter((stream) => stream.person === person).length >= MAX_STREAMS_PER_PERSON) {
      throw new Refusal("rate_limited", `You have ${MAX_STREAMS_PER_PERSON} live pages open. Close some.`);
    }
    const stream: Stream = { person, wake() {} };
    const out = new PassThrough();
    const gone = whileConnected(reply);
    gone.addEventListener("abort", () => stream.wake());
    streams.add(stream);
    // Whatever ends it, the page connects again and is then told the cause.
    void pump(service, stream, session, out, gone)
      .catch((error: unknown) => request.log.debug({ err: error }, "a live stream ended"))
      .finally(() => {
        streams.delete(stream);
        out.end();
      });
    // The connection closes with the stream, or it would hold up a shutdown.
    return reply
      .headers({ "content-type": "text/event-stream", "x-accel-buffering": "no", connection: "close" })
      .send(out);
  }

  return { handle, recheck };
}
