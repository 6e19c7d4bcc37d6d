import { verify } from "@octokit/webhooks-methods";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { z } from "zod";
import { Refusal } from "../../core/kernel/refusal.ts";
import type { Runtime } from "../../core/runtime/runtime.ts";
import { unrestricted } from "../../core/store/access.ts";
import { storeFor } from "../../core/store/store.ts";
import { applyNews } from "./effects.ts";
import type { News } from "./news.ts";
import { TAKEN } from "./payloads.ts";
import { GITHUB_ACTOR } from "./reports.ts";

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
function newsIn(event: string, payload: unknown): News | undefined {
  const action = Action.safeParse(payload).data?.action;
  const parsed = TAKEN.get(action ? `${event}.${action}` : event)?.safeParse(payload);
  if (!parsed?.error) return parsed?.data;
  const field = parsed.error.issues[0]?.path.join(".") || "body";
  throw new Refusal("invalid_input", `${field}: is missing or not as GitHub sends it in a ${event} event.`);
}

export function githubRoute(app: FastifyInstance, runtime: Runtime): void {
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

    const news = newsIn(header(request, "x-github-event"), payloadOf(text));
    if (!news) return { outcome: "ignored" };
    const delivery = header(request, "x-github-delivery").slice(0, 200) || header(request, "x-hub-signature-256");
    const store = storeFor(runtime, unrestricted(GITHUB_ACTOR));
    return store.change(async (tx) => ({ outcome: await applyNews(tx, delivery, news) }));
  });
}
