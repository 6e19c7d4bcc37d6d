import { bullets, essential, field, plain, present, small } from "../../../chat/cards/card.ts";
import type { Asked } from "../../../chat/commands/command.ts";
import { firstWord } from "../../../chat/commands/parse.ts";
import { cardReply, usage, withVerbs } from "../../../chat/commands/verbs.ts";
import { whichGoal } from "../../../chat/commands/which-goal.ts";
import { callAs, Objection } from "../../../chat/visit.ts";
import { inputLines, stageLines } from "../describe.ts";
import { pairsIn, pastedFile } from "./typed.ts";
import { laneWords } from "./words.ts";

const START = "<lane> [name=value ...]";
const SHOWN_RUNS = 15;

/** The built-in lanes can be read with no goal. Where one is meant, its own lanes are there too. */
async function goalIfAny(asked: Asked, verb: string): Promise<{ goal?: string; rest: string }> {
  try {
    const { goal, rest } = await whichGoal(asked, verb, "words");
    return { goal: goal.id, rest };
  } catch (error) {
    if (error instanceof Objection) return { rest: asked.rest };
    throw error;
  }
}

async function list(asked: Asked) {
  const { visit } = asked;
  const { lanes } = await callAs(visit, "lane.list", { goal: (await goalIfAny(asked, "lane list")).goal });
  const words = laneWords(visit);
  const lines = lanes.map(({ id, summary }) => present([id, summary]).join(" — "));
  return cardReply(visit, words.lanes, [essential(plain(bullets(lines))), small(words.howToStart)]);
}

async function show(asked: Asked) {
  const { visit } = asked;
  const { goal, rest } = await goalIfAny(asked, "lane show");
  const { lane } = await callAs(visit, "lane.show", { goal, lane: firstWord(rest || asked.rest)[0] });
  const words = laneWords(visit);
  const blocks = present([
    lane.summary && plain(lane.summary),
    lane.rule && field(words.rule, lane.rule),
    lane.inputs.length && field(words.inputs, bullets(inputLines(lane, words.required))),
    field(words.stages, bullets(stageLines(lane, words.gate))),
  ]);
  return cardReply(visit, lane.id, blocks);
}

async function check({ visit, from }: Asked) {
  const { lane, problems } = await callAs(visit, "lane.check", { yaml: pastedFile(from.text) });
  const words = laneWords(visit);
  if (lane) return { text: words.fine(lane.id, lane.stages.length) };
  const lines = problems.map(({ line, message }) => `${words.atLine(line)}: ${message}`);
  return cardReply(visit, words.mistakes, [essential(plain(bullets(lines)))]);
}

async function start(asked: Asked) {
  const { visit, goal, rest, here } = await whichGoal(asked, "lane start", "words");
  // A goal may have its lane's name.
  const [lane, typed] = firstWord(/^([^\s=＝]+ ?[=＝]|$)/.test(rest) ? asked.rest : rest);
  const inputs = pairsIn(typed);
  if (!inputs) throw usage(visit, `lane start ${START}`);
  const { run, schedule } = await callAs(visit, "lane.start", { goal: goal.id, lane, inputs });
  const words = laneWords(visit);
  const again = schedule && words.again(schedule.id, schedule.cron, schedule.time_zone);
  return { text: present([words.started(run.lane, goal.id, run.id), again]).join(" "), shared: here };
}

async function status(asked: Asked) {
  const { visit, goal, here } = await whichGoal(asked, "lane status", "nothing");
  const { runs, schedules } = await callAs(visit, "lane.status", { goal: goal.id, limit: SHOWN_RUNS });
  const words = laneWords(visit);
  const lines = [
    ...schedules.map(({ id, lane, cron, time_zone }) => `${lane}: ${cron}, ${time_zone} (${id})`),
    ...runs.map((run) => `${run.lane}: ${present([words.statuses[run.status], run.stage]).join(", ")} (${run.id})`),
  ];
  return { ...cardReply(visit, words.runs(goal.id), [essential(plain(bullets(lines) || words.noRuns))]), shared: here };
}

async function stop(asked: Asked) {
  const { visit, goal, rest, here } = await whichGoal(asked, "lane stop", "words");
  const [id] = firstWord(rest);
  await callAs(visit, "lane.stop", { goal: goal.id, [id.startsWith("schedule_") ? "schedule" : "run"]: id });
  return { text: laneWords(visit).stopped(id), shared: here };
}

export const laneCommand = withVerbs(
  "lane",
  { en: "start and follow a proven kind of work", zh: "启动并跟进一类成熟的工作流程" },
  {
    list: { run: list },
    show: { takes: "<lane>", run: show },
    check: { takes: "<the lane's file>", run: check },
    start: { takes: START, run: start },
    status: { run: status },
    stop: { takes: "<run or schedule>", run: stop },
  },
);
