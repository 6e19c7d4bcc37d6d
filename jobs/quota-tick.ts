import { SERVICE } from "../src/core/kernel/model.ts";
import { tick } from "../src/core/kernel/quota.ts";
import type { Job } from "../src/core/runtime/queue/job.ts";
import { unrestricted } from "../src/core/store/access.ts";
import { goalsDue } from "../src/core/store/due.ts";
import { nothing } from "../src/core/store/facts/load.ts";
import { oldestCharge } from "../src/core/store/reads/quota.ts";
import { type Backend, storeFor } from "../src/core/store/store.ts";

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
