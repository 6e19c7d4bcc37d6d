import { timingSafeEqual } from "node:crypto";
import { type Actor, ADMIN, turnScopeOf } from "../core/kernel/model.ts";
import { Refusal, turnTokenDead } from "../core/kernel/refusal.ts";
import type { Runtime } from "../core/runtime/runtime.ts";
import type { Service } from "../core/runtime/service.ts";
import { credentialHolder, hashSecret, isTurnToken } from "../core/store/credentials.ts";
import { markSeen } from "../core/store/directory.ts";
import { rateLimiter } from "./rate-limit.ts";

/** Nothing is cached, so a revoked token stops at once in every process. */
export function authenticator({ database, settings, log }: Runtime, adminToken: string): Service["authenticate"] {
  const adminHash = Buffer.from(hashSecret(adminToken));
  const countCall = rateLimiter(settings.rateLimit);

  async function identify(secret: string, kind: "token" | "session"): Promise<Actor | undefined> {
    const credential = hashSecret(secret);
    if (kind === "token" && timingSafeEqual(Buffer.from(credential), adminHash)) return ADMIN;
    const forTurn = kind === "token" && isTurnToken(secret);
    const holder = await credentialHolder(database.sql, forTurn ? "turn" : kind, credential);
    if (!holder && forTurn) throw turnTokenDead();
    if (!holder) return undefined;
    if (holder.kind === "person")
      return { kind: "person", id: holder.id, via: kind === "session" ? "web" : "api", credential };
    if (holder.unseen)
      await markSeen(database.sql, holder.id).catch((error: unknown) =>
        log.debug({ err: error }, "could not note a visit"),
      );
    const { id, goal, turn } = holder;
    return { kind: "agent", id, credential, ...(goal && turn && { only: { goal, turn } }) };
  }

  return async (secret, kind = "token") => {
    const actor = secret ? await identify(secret, kind) : undefined;
    if (!actor) {
      const cause = secret
        ? "This token is unknown or revoked. Ask for a new one."
        : "Send your token as Authorization: Bearer <token>.";
      throw new Refusal(
        "unauthenticated",
        kind === "session" ? "You are signed out. Ask for a new sign-in link." : cause,
      );
    }
    // Counted apart, so that a command which calls too fast cannot shut out its own runner.
    countCall(`${turnScopeOf(actor) ? "turn" : kind} ${actor.kind} ${actor.id}`);
    return actor;
  };
}
