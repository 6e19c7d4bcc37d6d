import { expect, onTestFinished, test } from "vitest";
import { readSettings } from "../../../src/core/runtime/settings.ts";
import { startService } from "../../../src/server/start.ts";
import { hasPostgres } from "../../support/database.ts";
import { mountBase } from "../../support/lark/base/index.ts";
import { startLark } from "../../support/lark/index.ts";
import { caller, startTestService } from "../../support/service.ts";

test.skipIf(!hasPostgres)(
  "two services on the real clock and the long connection share one writer and one count",
  async () => {
    const lark = await startLark({ transport: "socket" });
    const bases = mountBase(lark, Date.now);
    Object.assign(bases.state, { rowLagMs: 0, writeMs: 30 });
    const app = await startTestService({ mode: "postgres", env: lark.env, worker: true });
    const second = await startService(readSettings(app.env), { http: true, worker: true });
    onTestFinished(async () => {
      await second.stop();
      await app.stop();
      await lark.close();
    });

    const { goal, owner } = await app.newGoal({}, { lark_open_id: "ou_owner" });
    const { kanban } = await owner("kanban.create");
    const [base] = bases.state.bases;
    const tasks = bases.open(base, base.tables[0]);
    await owner("goal.create", { id: "other", objective: "Another" });
    await owner("kanban.create", { goal: "other", url: kanban.url });
    await expect.poll(() => base.tables[1].records.size).toBe(2);

    const elsewhere = caller(second.url, owner.token, { goal: "other" });
    const titles = Array.from({ length: 20 }, (_, index) => `Task ${index}`);
    await Promise.all(titles.map((title, index) => (index % 2 ? owner : elsewhere)("todo.add", { title })));
    tasks.add("ou_owner", { Task: "From the board", Goal: goal });
    const shown = () =>
      bases.deliver().then(() =>
        tasks
          .rows()
          .flatMap((row) => (row["Todo ID"] ? row.Task : []))
          .sort(),
      );
    await expect.poll(shown).toEqual([...titles, "From the board"].sort());
    expect(bases.state.conflicts).toBe(0);

    const uncounted = async () => {
      const [{ calls }] = await app.service.database.sql`select sum(calls)::int as calls from lark_usage`;
      return lark.calls.filter(({ name }) => !/auth\/|callback\//.test(name)).length - calls;
    };
    await expect.poll(uncounted).toBe(0);
  },
);
