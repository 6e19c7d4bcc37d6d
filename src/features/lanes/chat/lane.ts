import { bullets, essential, field, plain, present, small } from "../../../chat/cards/card.ts";
import { type CommandRequest, cardReply, usage, whichGoal, withVerbs } from "../../../chat/commands/command.ts";
import { firstWord } from "../../../chat/commands/parse.ts";
import { ChatRefusal, callAs } from "../../../chat/context.ts";
import { inputLines, stageLines } from "../describe.ts";
import { pairsIn, pastedFile } from "./typed.ts";
import { laneWords } from "./words.ts";

const START = "<lane> [name=value ...]";
const SHOWN_RUNS = 15;

/** The built-in lanes can be read with no goal. Where one is meant, its own lanes are there too. */
async function goalIfAny(request: CommandRequest, verb: string): Promise<{ goal?: string; rest: string }> {
  try {
    const { goal, rest } = await whichGoal(request, verb, "words");
    return { goal: goal.id, rest };
  } catch (error) {
    if (error instanceof ChatRefusal) return { rest: request.rest };
    throw error;
  }
}

async function list(request: CommandRequest) {
  const { context } = request;
  const { lanes } = await callAs(context, "lane.list", { goal: (await goalIfAny(request, "lane list")).goal });
  const words = laneWords(context);
  const lines = lanes.map(({ id, summary }) => present([id, summary]).join(" — "));
  return cardReply(context, words.lanes, [essential(plain(bullets(lines))), small(words.howToStart)]);
}

async function show(request: CommandRequest) {
  const { context } = request;
  const { goal, rest } = await goalIfAny(request, "lane show");
  const { lane } = await callAs(context, "lane.show", { goal, lane: firstWord(rest || request.rest)[0] });
  const words = laneWords(context);
  const blocks = present([
    lane.summary && plain(lane.summary),
    lane.rule && field(words.rule, lane.rule),
    lane.inputs.length && field(words.inputs, bullets(inputLines(lane, words.required))),
    field(words.stages, bullets(stageLines(lane, words.gate))),
  ]);
  return cardReply(context, lane.id, blocks);
}

async function check({ context, from }: CommandRequest) {
  const { lane, problems } = await callAs(context, "lane.check", { yaml: pastedFile(from.text) });
  const words = laneWords(context);
  if (lane) return { text: words.fine(lane.id, lane.stages.length) };
  const lines = problems.map(({ line, message }) => `${words.atLine(line)}: ${message}`);
  return cardReply(context, words.mistakes, [essential(plain(bullets(lines)))]);
}

async function start(request: CommandRequest) {
  const { context, goal, rest, here } = await whichGoal(request, "lane start", "words");
  // A goal may have its lane's name.
  const [lane, typed] = firstWord(/^([^\s=＝]+ ?[=＝]|$)/.test(rest) ? request.rest : rest);
  const inputs = pairsIn(typed);
  if (!inputs) throw usage(context, `lane start ${START}`);
  const { run, schedule } = await callAs(context, "lane.start", { goal: goal.id, lane, inputs });
  const words = laneWords(context);
  const again = schedule && words.again(schedule.id, schedule.cron, schedule.time_zone);
  return { text: present([words.started(run.lane, goal.id, run.id), again]).join(" "), shared: here };
}

async function status(request: CommandRequest) {
  const { context, goal, here } = await whichGoal(request, "lane status", "nothing");
  const { runs, schedules } = await callAs(context, "lane.status", { goal: goal.id, limit: SHOWN_RUNS });
  const words = laneWords(context);
  const lines = [
    ...schedules.map(({ id, lane, cron, time_zone }) => `${lane}: ${cron}, ${time_zone} (${id})`),
    ...runs.map((run) => `${run.lane}: ${present([words.statuses[run.status], run.stage]).join(", ")} (${run.id})`),
  ];
  return {
    ...cardReply(context, words.runs(goal.id), [essential(plain(bullets(lines) || words.noRuns))]),
    shared: here,
  };
}

async function stop(request: CommandRequest) {
  const { context, goal, rest, here } = await whichGoal(request, "lane stop", "words");
  const [id] = firstWord(rest);
  await callAs(context, "lane.stop", { goal: goal.id, [id.startsWith("schedule_") ? "schedule" : "run"]: id });
  return { text: laneWords(context).stopped(id), shared: here };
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
