import { z } from "zod";
import { Refusal } from "../../core/kernel/refusal.ts";
import { deliveryList } from "../../core/operations/delivery.ts";
import { goalHealth } from "../../core/operations/health.ts";
import { listInbox } from "../../core/operations/inbox.ts";
import { Name } from "../../core/operations/inputs/basic.ts";
import { operation, PEOPLE } from "../../core/operations/operation.ts";
import { quotaHistory } from "../../core/operations/quota-history.ts";
import { todoTitles } from "../../core/operations/todo-titles.ts";
import { issueCredential } from "../../core/store/credentials.ts";
import { lockPerson } from "../../core/store/directory.ts";
import { exportTrajectory, getTrajectory } from "../../features/trajectory/operations.ts";

const LINK_SECONDS = 1800;

export const consoleOperations = [
  operation({
    name: "console.link",
    summary: "Make a link that signs you in to the console, once, within 30 minutes.",
    callers: PEOPLE,
    secrets: ["url"],
    input: z.strictObject({ person: Name.nullish().describe("For the admin: whom the link signs in") }),
    output: z.object({ url: z.string().nullable() }),
    run: ({ input, caller, store, runtime }) =>
      store.change(async (tx) => {
        const id = input.person ?? (caller.kind === "person" ? caller.id : null);
        if (!id) throw new Refusal("forbidden", 'The admin is not a person. Name one, such as person: "operator".');
        await lockPerson(tx.sql, id);
        if (caller.kind === "person" && id !== caller.id)
          throw new Refusal("forbidden", "You may make a link only for yourself.");
        // After the "#", the secret reaches no server log and no link preview.
        return {
          url: `${runtime.publicUrl()}/sign-in#${issueCredential(tx, "link", { kind: "person", id }, LINK_SECONDS)}`,
        };
      }),
  }),
  listInbox,
  goalHealth,
  todoTitles,
  quotaHistory,
  deliveryList,
  getTrajectory,
  exportTrajectory,
] as const;
