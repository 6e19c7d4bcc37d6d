import { SERVICE } from "../src/kernel/model.ts";
import { tick } from "../src/kernel/quota.ts";
import type { Job } from "../src/queue/job.ts";
import { unrestricted } from "../src/store/access.ts";
import { goalsDue } from "../src/store/due.ts";
import { nothing } from "../src/store/facts/load.ts";
import { oldestCharge } from "../src/store/reads/quota.ts";
import { type Backend, storeFor } from "../src/store/store.ts";

/** Announces that quota has returned, which wakes the agents. The clock returned it; this changes no balance. */
export function quotaTick(backend: Backend): Job {
  return {
    name: "quota-tick",
    due: () => goalsDue(backend.database.sql, "tick_at"),
    run: (goal) =>
      storeFor(backend, unrestricted(SERVICE)).change(async (tx) => {
        const { state } = await tx.decide(goal, nothing, () => {});
        const oldest = await oldestCharge(tx.sql, state);
        await tx.decide(goal, nothing, (draft) => tick(draft, oldest));
      }),
  };
}
