import { randomUUID } from "node:crypto";
import type { Client, Entry, Json } from "./ledger.ts";
import type { Random } from "./random.ts";

/**
 * `steady` works, asks and renews. `hanging` sleeps past its lease, then writes as if it still held it. `spinning`
 * gets nowhere. `blind` sends everything twice at once, and sometimes resumes its turn while its old self goes on.
 */
export type Temper = "steady" | "hanging" | "spinning" | "blind";

const TTL_SECONDS = 5_400;
/** In dollars. The highest is far above what a turn is allowed. */
const COSTS = [0.01, 0.01, 0.25, 2];

/** Returns the agent's one step, which the run calls once for each step of the clock. */
export function scriptAgent(client: Client, goal: string, temper: Temper, random: Random): () => Promise<void> {
  let held: Json;
  let gate: string | undefined;
  let asleep = 0;
  let serial = 0;

  const unique = (what: string) => `${what} ${client.id}/${++serial}.`;
  const evidence = () => [{ summary: unique("Evidence") }];

  async function call(operation: string, fields: object): Promise<Entry> {
    const request = { goal, ...fields };
    if (temper !== "blind") return client.call(operation, request);
    const key = randomUUID();
    const [first] = await Promise.all([client.call(operation, request, key), client.call(operation, request, key)]);
    return first;
  }

  async function begin(): Promise<void> {
    if (random.chance(0.3) && !(await call("quota.should-run", {})).reply.should_run) return;
    const { reply } = await call("turn.begin", { ttl_seconds: TTL_SECONDS, resume: true });
    held = reply.turn ? reply : undefined;
    if (held && temper === "hanging") asleep = random.between(2, 10);
  }

  async function finish(turn: Json, outcome: string): Promise<void> {
    const proof = outcome === "no_progress" ? [] : evidence();
    const { reply } = await call("turn.finish", { turn: turn.id, outcome, evidence: proof, usd: random.pick(COSTS) });
    if (reply.error?.code === "gate_open") await finish(turn, "continue");
  }

  async function keep(operation: string, fields: object): Promise<void> {
    const { status } = await call(operation, { todo: held.turn.todo, fence: held.lease.fence, ...fields });
    if (status !== 200) held = undefined;
  }

  async function ask(): Promise<void> {
    const deadline = random.chance(0.3) ? { deadline_seconds: random.between(1, 6) * 3_600 } : {};
    const blocks = random.pick(["todo", "todo", "nothing"]);
    const about = blocks === "todo" ? { todo: held.turn.todo } : {};
    gate = (await call("gate.ask", { question: unique("Question"), blocks, ...about, ...deadline })).reply.gate?.id;
  }

  async function follow(): Promise<void> {
    const { reply } = await call(random.chance(0.03) ? "gate.withdraw" : "gate.get", { gate });
    if (reply.gate?.status !== "open") gate = undefined;
  }

  async function work(): Promise<void> {
    if (temper === "blind" && random.chance(0.15)) {
      const old = held.turn;
      await begin();
      return finish(old, "done");
    }
    if (temper !== "spinning" && !gate && random.chance(0.03)) return ask();
    if (temper !== "spinning" && random.chance(0.2)) return keep("todo.update", { evidence: evidence() });
    if (temper === "steady" && random.chance(0.2)) return keep("lease.renew", { ttl_seconds: TTL_SECONDS });
    const { turn } = held;
    held = undefined;
    await finish(turn, temper === "spinning" ? "no_progress" : random.pick(["done", "done", "continue"]));
  }

  return async () => {
    if (asleep-- > 0) return;
    if (gate) await follow();
    await (held ? work() : begin());
  };
}
