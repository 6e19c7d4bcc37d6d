import { z } from "zod";
import { issueLinkCode } from "../chat/identity.ts";
import { Refusal } from "../kernel/refusal.ts";
import { lockPerson } from "../store/directory.ts";
import { Name } from "./fields/basic.ts";
import { OPERATOR } from "./goal.ts";
import { operation, PEOPLE } from "./operation.ts";
import { Instant } from "./shapes/time.ts";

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
