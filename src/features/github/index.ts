import { verify } from "@octokit/webhooks-methods";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { z } from "zod";
import { Refusal } from "../../core/kernel/refusal.ts";
import type { Job } from "../../core/runtime/queue/job.ts";
import { lanesOf, type Runtime } from "../../core/runtime/runtime.ts";
import type { Feature, Service } from "../../core/runtime/service.ts";
import { unrestricted } from "../../core/store/access.ts";
import { storeFor } from "../../core/store/store.ts";
import { applyDelivery, GITHUB_ACTOR, reportToNewMonitors } from "./effects.ts";
import { githubOperations } from "./operations.ts";
import { type Delivery, TAKEN } from "./payloads.ts";
import { deleteOldRows, hasOldRows } from "./sql.ts";

/** GitHub sends nothing larger. */
const MAX_PAYLOAD_BYTES = 25 * 1024 * 1024;
const SIGNATURE = /^sha256=[0-9a-f]{64}$/;

const Action = z.object({ action: z.string().optional() });

function header({ headers }: FastifyRequest, name: string): string {
  return String(headers[name] ?? "");
}

function unverified(): Refusal {
  const advice = "Give the webhook and GITHUB_WEBHOOK_SECRET the same secret.";
  return new Refusal("unauthenticated", `X-Hub-Signature-256 does not match the body. ${advice}`);
}

function payloadOf(text: string): unknown {
  try {
    return JSON.parse(
      text.startsWith("payload=") ? (new URLSearchParams(text).get("payload") ?? "") : text.trimStart(),
    );
  } catch {
    throw new Refusal("invalid_input", "body: is neither JSON nor a form with a payload. Choose application/json.");
  }
}

/** Undefined for an event or an action that we do not take. */
function deliveryIn(event: string, payload: unknown): Delivery | undefined {
  const action = Action.safeParse(payload).data?.action;
  const parsed = TAKEN.get(action ? `${event}.${action}` : event)?.safeParse(payload);
  if (!parsed?.error) return parsed?.data;
  const field = parsed.error.issues[0]?.path.join(".") || "body";
  throw new Refusal("invalid_input", `${field}: is missing or not as GitHub sends it in a ${event} event.`);
}

function githubRoute(app: FastifyInstance, runtime: Runtime): void {
  const secret = runtime.settings.githubWebhookSecret;
  const options = {
    bodyLimit: MAX_PAYLOAD_BYTES,
    // What cannot be verified is refused before its body is read.
    async onRequest(request: FastifyRequest) {
      if (!secret || !SIGNATURE.test(header(request, "x-hub-signature-256"))) throw unverified();
    },
  };
  app.post("/github/events", options, async (request) => {
    const text = Buffer.isBuffer(request.body) ? request.body.toString() : "";
    if (!secret || !text || !(await verify(secret, text, header(request, "x-hub-signature-256")))) throw unverified();

    const delivery = deliveryIn(header(request, "x-github-event"), payloadOf(text));
    if (!delivery) return { outcome: "ignored" };
    const id = header(request, "x-github-delivery").slice(0, 200) || header(request, "x-hub-signature-256");
    const store = storeFor(runtime, unrestricted(GITHUB_ACTOR));
    return store.change(async (tx) => ({ outcome: await applyDelivery(tx, lanesOf(runtime), id, delivery) }));
  });
}

function retention({ database: { sql } }: Service): Job {
  return {
    name: "github-retention",
    concurrency: 1,
    due: async () => ((await hasOldRows(sql)) ? ["all"] : []),
    run: () => deleteOldRows(sql),
  };
}

/** GitHub's webhooks: pushes move refs, checks and reviews become evidence, and labelled issues start lanes. */
export const github: Feature<typeof githubOperations> = {
  operations: githubOperations,
  attach: (service) => ({
    reactions: [reportToNewMonitors(service)],
    jobs: service.settings.githubWebhookSecret ? [retention(service)] : [],
    routes: (app) => githubRoute(app, service),
  }),
};
