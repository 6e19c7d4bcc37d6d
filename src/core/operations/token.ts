import { z } from "zod";
import type { Who } from "../kernel/members.ts";
import type { Actor } from "../kernel/model.ts";
import { Refusal } from "../kernel/refusal.ts";
import { issueCredential, revokeCredentials } from "../store/credentials.ts";
import { goalsOf, lockAgent, lockPerson } from "../store/directory.ts";
import type { Tx } from "../store/transaction.ts";
import { announceAgentChange, isRegistrar } from "./agent.ts";
import { whoFields, whoOf } from "./inputs/who.ts";
import { ANYONE, operation } from "./operation.ts";

/** Locks the holder's row, so that two rotations at once leave one token. */
async function revoke(tx: Tx, caller: Actor, who: Who): Promise<void> {
  const holder = who.kind === "agent" ? await lockAgent(tx.sql, who.id) : await lockPerson(tx.sql, who.id);
  const own = caller.kind === who.kind && caller.id === who.id;
  if (!own && caller.kind !== "admin" && !("registrar" in holder && isRegistrar(caller, holder))) {
    throw new Refusal("forbidden", "Only the admin, the token's holder or an agent's registrar may do this.");
  }
  tx.write(revokeCredentials(tx.sql, who));
  if (who.kind === "agent")
    for (const { goal } of await goalsOf(tx.sql, who)) tx.hint({ goal, topic: `agent:${who.id}` });
}

export const tokenOperations = [
  operation({
    name: "token.rotate",
    summary: "Issue a new token. The old one, and a person's console sessions, stop working at once.",
    callers: ANYONE,
    secrets: ["token"],
    input: z.strictObject(whoFields),
    output: z.object({ token: z.string().nullable() }),
    run: ({ input, caller, store }) =>
      store.change(async (tx) => {
        await revoke(tx, caller, whoOf(input));
        return { token: issueCredential(tx, "token", whoOf(input)) };
      }),
  }),

  operation({
    name: "token.revoke",
    summary: "Stop a token, and a person's console sessions, at once.",
    callers: ANYONE,
    input: z.strictObject(whoFields),
    output: z.object({}),
    run: ({ input, caller, store }) =>
      store.change(async (tx) => {
        const who = whoOf(input);
        await revoke(tx, caller, who);
        if (who.kind === "agent") await announceAgentChange(tx, caller, who.id);
        return {};
      }),
  }),
] as const;
