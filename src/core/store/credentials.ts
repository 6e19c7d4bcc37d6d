import { createHash, randomBytes } from "node:crypto";
import type { Hold } from "../kernel/lease.ts";
import type { Who } from "../kernel/members.ts";
import type { Actor } from "../kernel/model.ts";
import type { Sql } from "./sql.ts";
import type { Tx } from "./transaction.ts";
import type { Statement } from "./write.ts";

export type CredentialKind = "token" | "session" | "link";

const PREFIX = { token: "lg", session: "lgs", link: "lgl", turn: "lgt" } as const;

/** Whether the credential `c` needs no lease, or has its own still: one that was neither ended nor resumed. */
export const LEASE_STANDS = `(c.turn is null or exists (
  select from todo held
  where held.goal = c.goal and held.holder = c.holder and held.turn = c.turn and held.fence = c.fence
    and held.lease_expires_at > loopgate_now()))`;

const newSecret = (kind: keyof typeof PREFIX) => `${PREFIX[kind]}_${randomBytes(32).toString("base64url")}`;

export const isTurnToken = (secret: string) => secret.startsWith(`${PREFIX.turn}_`);

/** The secrets are 256 random bits, so a fast hash is enough. */
export function hashSecret(secret: string): string {
  return createHash("sha256").update(secret).digest("base64url");
}

const credentials = new WeakMap<Actor, string>();

/** Ties a caller to the credential that it showed, which is then checked again whenever it loads a goal. */
export function showing(secret: string, actor: Actor): Actor {
  credentials.set(actor, hashSecret(secret));
  return actor;
}

export function credentialOf(actor: Actor): string | null {
  return credentials.get(actor) ?? null;
}

/** Returns the secret. This is the only time that it can be read. */
export function issueCredential(tx: Tx, kind: CredentialKind, holder: Who, seconds: number | null = null): string {
  const secret = newSecret(kind);
  tx.write(tx.sql`
    insert into credential (hash, kind, holder_kind, holder, created_at, expires_at)
    values (${hashSecret(secret)}, ${kind}, ${holder.kind}, ${holder.id}, loopgate_now(),
      loopgate_now() + ${seconds}::int * interval '1 second')`);
  return secret;
}

/** An agent has one open turn in a goal, so this replaces any earlier one. No turn outlasts a day, and the row then goes. */
export function issueTurnToken(tx: Tx, { turn }: Hold): string {
  const secret = newSecret("turn");
  tx.write(
    tx.sql`delete from credential where holder_kind = 'agent' and holder = ${turn.agent} and goal = ${turn.goal}`,
  );
  tx.write(tx.sql`
    insert into credential (hash, kind, holder_kind, holder, created_at, expires_at, goal, turn, fence)
    values (${hashSecret(secret)}, 'turn', 'agent', ${turn.agent}, loopgate_now(), loopgate_now() + interval '24 hours',
      ${turn.goal}, ${turn.id}, ${turn.fence})`);
  return secret;
}

/** Tokens, sessions and unused sign-in links all go, since a leaked token could have made any of them. */
export function revokeCredentials(sql: Sql, holder: Who): Statement {
  return sql`delete from credential where holder_kind = ${holder.kind} and holder = ${holder.id}`;
}

/** `unseen` is true for an agent whose last visit was not noted within a minute. */
export async function credentialHolder(sql: Sql, kind: CredentialKind | "turn", secret: string) {
  const [holder] = await sql<(Who & { goal: string | null; turn: string | null; unseen: boolean })[]>`
    select holder_kind as kind, holder as id, goal, turn,
      coalesce((select last_seen_at from agent where id = holder) < loopgate_now() - interval '1 minute', true) as unseen
    from credential c
    where hash = ${hashSecret(secret)} and kind = ${kind} and (expires_at is null or expires_at > loopgate_now())
      ${kind === "turn" ? sql`and ${sql.unsafe(LEASE_STANDS)}` : sql``}`;
  return holder;
}

/** Uses up a sign-in link, or ends a session. Of two racing callers, one gets the holder. */
export async function takeCredential(sql: Sql, kind: "link" | "session", secret: string): Promise<Who | undefined> {
  const [holder] = await sql<Who[]>`
    delete from credential where hash = ${hashSecret(secret)} and kind = ${kind} and expires_at > loopgate_now()
    returning holder_kind as kind, holder as id`;
  return holder;
}
