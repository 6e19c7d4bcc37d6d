import { caller } from "../support/http.ts";
import { scriptAgent, type Temper } from "./agents.ts";
import { ADMIN_TOKEN, type Cluster } from "./cluster.ts";
import type { createLedger } from "./ledger.ts";
import type { Team } from "./owners.ts";
import { seeded } from "./random.ts";

const HOUR = 3_600;

/** Each quota runs out many times a day. The last runs out of money, and has a window that a turn can outlast. */
const GOALS = [
  { goal: "alpha", slots: 6, usd: null, windowSeconds: 6 * HOUR, platforms: ["slack"] },
  { goal: "beta", slots: 10, usd: 6, windowSeconds: 4 * HOUR, platforms: ["lark"] },
  { goal: "gamma", slots: 24, usd: null, windowSeconds: 24 * HOUR, platforms: ["slack", "lark"] },
  { goal: "delta", slots: 1_000, usd: 2, windowSeconds: HOUR, platforms: ["lark"] },
];

const TEMPERS: Temper[] = ["steady", "steady", "hanging", "spinning", "blind"];

/** Four goals, each with two owners and five agents. */
export async function assembleCast(cluster: Cluster, ledger: ReturnType<typeof createLedger>, seed: number) {
  const admin = caller(cluster.urls[0] ?? "", ADMIN_TOKEN);
  const [slack, lark] = cluster.chats;
  const teams: Team[] = [];
  const agents: (() => Promise<void>)[] = [];

  for (const { goal, slots, usd, windowSeconds, platforms } of GOALS) {
    const owners = [];
    for (const id of [`${goal}-owner-1`, `${goal}-owner-2`]) {
      const { token } = await admin("person.add", {
        id,
        slack_user_id: slack.userId(id),
        lark_open_id: lark.userId(id),
      });
      owners.push(ledger.client(id, token));
    }
    const quota = { slots, usd, window_seconds: windowSeconds };
    await admin("goal.create", {
      id: goal,
      objective: `Keep ${goal} going`,
      owners: owners.map(({ id }) => id),
      quota,
    });
    const chats = cluster.chats.filter(({ platform }) => platforms.includes(platform));
    for (const chat of chats)
      await admin("channel.bind", { goal, platform: chat.platform, channel: chat.channelId(goal) });
    for (const [index, temper] of TEMPERS.entries()) {
      const id = `${goal}-${temper}-${index}`;
      const { token } = await admin("agent.register", { id, goals: [goal] });
      agents.push(scriptAgent(ledger.client(id, token), goal, temper, seeded(seed, id)));
    }
    teams.push({ goal, slots, usd, windowSeconds, chats, owners });
  }
  return { admin, teams, agents };
}
