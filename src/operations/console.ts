import { z } from "zod";
import { Refusal } from "../kernel/refusal.ts";
import { issueCredential } from "../store/credentials.ts";
import { lockPerson } from "../store/directory.ts";
import { deliveryList } from "./console/deliveries.ts";
import { goalHealth } from "./console/health.ts";
import { listInbox } from "./console/inbox.ts";
import { todoTitles } from "./console/titles.ts";
import { exportTrajectory, getTrajectory } from "./console/trajectory.ts";
import { quotaHistory } from "./console/usage.ts";
import { Name } from "./fields/basic.ts";
import { operation, PEOPLE } from "./operation.ts";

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
