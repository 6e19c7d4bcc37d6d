import { z } from "zod";
import { Refusal } from "../core/kernel/refusal.ts";
import { OPERATOR } from "../core/operations/goal.ts";
import { Name } from "../core/operations/inputs/basic.ts";
import { operation, PEOPLE } from "../core/operations/operation.ts";
import { Instant } from "../core/operations/outputs/fields.ts";
import { lockPerson } from "../core/store/directory.ts";
import { issueLinkCode } from "./identity.ts";

export const chatAccountOperations = [
  operation({
    name: "person.link",
    summary:
      'Make a code that ties a chat account to you. Send "link <code>" to Loopgate from that account within 10 minutes.',
    callers: PEOPLE,
    secrets: ["code"],
    input: z.strictObject({ person: Name.nullish().describe("For the admin: whose code it is (default operator)") }),
    output: z.object({ person: z.string(), code: z.string().nullable(), expires_at: Instant }),
    run: ({ input, caller, store }) =>
      store.change(async (tx) => {
        const person = input.person ?? (caller.kind === "person" ? caller.id : OPERATOR);
        await lockPerson(tx.sql, person);
        if (caller.kind === "person" && person !== caller.id)
          throw new Refusal("forbidden", "You may make a code only for yourself.");
        const { code, expires_at } = await issueLinkCode(tx, person);
        return { person, code, expires_at: expires_at.toISOString() };
      }),
  }),
] as const;
