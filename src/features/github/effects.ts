/** What one delivery does, in one transaction, to the goals that its repository is connected to. */
import { appendEvent } from "../../core/kernel/draft.ts";
import { moveRef, observeRevision } from "../../core/kernel/refs.ts";
import { Refusal } from "../../core/kernel/refusal.ts";
import { RefName } from "../../core/operations/inputs/todo.ts";
import { nothing } from "../../core/store/facts/load.ts";
import { subjects } from "../../core/store/facts/refs.ts";
import type { Sql } from "../../core/store/sql.ts";
import type { Tx } from "../../core/store/transaction.ts";
import { laneNamed } from "../lanes/catalog.ts";
import { withInputs } from "../lanes/file/read.ts";
import { baselinesFor, type Plan, startRuns } from "../lanes/run/start.ts";
import { takenKeys } from "../lanes/sql/runs.ts";
import { advanceHead } from "./head.ts";
import type { Issue, News } from "./news.ts";
import { GITHUB_ACTOR, tellMonitors } from "./reports.ts";
import {
  type Connection,
  connectionsTo,
  findHead,
  forgetClosing,
  recordDelivery,
  saveHead,
  saveReport,
  spellingsOf,
} from "./sql.ts";

export type Outcome = "applied" | "duplicate" | "ignored";

/** The lane gets whichever of `issue`, `title` and `body` it has inputs for. */
export async function planFor(
  sql: Sql,
  { goal, repository, lane: id, inputs }: Connection,
  issue: Omit<Issue, "label">,
): Promise<Plan> {
  const checked = await laneNamed(sql, goal, id);
  const declared = checked.lane.inputs;
  const trusting = ["title", "body"].find((name) => declared[name]?.untrusted === false);
  if (trusting) {
    throw new Refusal(
      "invalid_input",
      `lane: anyone can write an issue's ${trusting}. Give that input "untrusted: true" in ${id}.`,
    );
  }
  const name = `${repository}#${issue.number}`;
  const fromIssue = Object.entries({ issue: name, title: issue.title, body: issue.body }).filter(
    ([input]) => declared[input],
  );
  const plan = withInputs(checked, { ...inputs, ...Object.fromEntries(fromIssue) });
  return { ...plan, key: `issue:${name}`, baselines: await baselinesFor(sql, goal, plan) };
}

async function takeIssue(tx: Tx, connection: Connection, issue: Issue): Promise<void> {
  const { goal, repository, label } = connection;
  if (issue.label.trim().toLowerCase() !== label) return;
  try {
    const plan = await planFor(tx.sql, connection, issue);
    const running = await takenKeys(tx.sql, goal, [plan.key ?? ""], true);
    if (running.length === 0) await startRuns(tx, goal, [plan], GITHUB_ACTOR);
  } catch (error) {
    // These refusals all come before any write. One goal's trouble must not cost the others their delivery.
    if (!(error instanceof Refusal)) throw error;
    const data = { repository, issue: issue.number, reason: error.message };
    await tx.decideAs(GITHUB_ACTOR, goal, nothing, (draft) => appendEvent(draft, "github.refused", { data }));
  }
}

async function takePush(
  tx: Tx,
  repository: string,
  goals: readonly string[],
  push: NonNullable<News["push"]>,
): Promise<void> {
  const name = `${push.repository}#${push.branch}`;
  if (!RefName.safeParse(name).success) return;
  const key = `${push.repository.toLowerCase()}#${push.branch}`;
  const old = await findHead(tx.sql, repository, key);
  const head = advanceHead(old, push);
  tx.write(saveHead(tx.sql, repository, key, head));
  tx.write(forgetClosing(tx.sql, repository, push.after, push.at));
  const behind = head.left.filter((sha) => !old?.left.includes(sha));
  const rewound = old ? old.left.includes(head.sha) : push.forced;

  for (const goal of goals) {
    const known = await spellingsOf(tx.sql, goal, push.repository, push.branch);
    const refs = known.length > 0 ? known : [name];
    const at = (revision: string) => refs.map((ref) => ({ ref, revision }));
    await tx.decideAs(GITHUB_ACTOR, goal, subjects([head.sha, ...behind].flatMap(at)), (draft) => {
      // A goal that has seen this commit and gone past it is ahead of GitHub, unless the branch was forced back.
      for (const subject of head.sha === old?.sha ? [] : at(head.sha))
        (rewound ? moveRef : observeRevision)(draft, subject);
      // So that an agent's late evidence about one of these cannot move the ref back either.
      for (const { ref, revision } of behind.flatMap(at)) {
        const seen = draft.facts.sightings?.some((other) => other.ref === ref && other.revision === revision);
        if (!seen && draft.refs.has(ref)) draft.records.sighting.push({ goal, ref, revision });
      }
    });
    await tellMonitors(tx, goal, head.sha);
  }
}

export async function applyNews(tx: Tx, delivery: string, { issue, push, report, ...news }: News): Promise<Outcome> {
  const repository = news.repository.toLowerCase();
  const connections = (issue ?? push ?? report) ? await connectionsTo(tx.sql, repository) : [];
  if (connections.length === 0) return "ignored";
  if (!(await recordDelivery(tx.sql, delivery))) return "duplicate";

  // With its goals locked, a repository's deliveries take effect one at a time.
  const goals = connections.map(({ goal }) => goal);
  for (const goal of goals) await tx.decide(goal, nothing, () => {});
  if (issue) for (const connection of connections) await takeIssue(tx, connection, issue);
  if (push) await takePush(tx, repository, goals, push);
  if (report && (await saveReport(tx.sql, repository, report))) {
    for (const goal of goals) await tellMonitors(tx, goal, report.sha);
  }
  return "applied";
}
