/** The chat command `lane`: its words, how its arguments are read, and its verbs. */
import { bullets, essential, field, plain, present, small } from "../../chat/cards/card.ts";
import { type CommandRequest, cardReply, usage, whichGoal, withVerbs } from "../../chat/commands/command.ts";
import { firstWord, unquote } from "../../chat/commands/parse.ts";
import { type ChatContext, ChatRefusal, callAs } from "../../chat/context.ts";
import { inputLines, stageLines } from "../../shared/lane-lines.ts";

const en = {
  lanes: "Lanes and presets",
  howToStart: "lane show <lane> lists its inputs. lane start <lane> name=value starts it.",
  rule: "Key rule",
  inputs: "Inputs",
  stages: "Stages",
  required: "required",
  gate: "gate",
  fine: (id: string, stages: number) => `${id} has no mistakes. Stages: ${stages}.`,
  mistakes: "The lane has mistakes",
  atLine: (line: number) => `Line ${line}`,
  started: (lane: string, goal: string, run: string) => `Started ${lane} in ${goal}, as ${run}.`,
  again: (id: string, cron: string, zone: string) => `It runs again on "${cron}" (${zone}), as ${id}.`,
  stopped: (id: string) => `Stopped ${id}.`,
  runs: (goal: string) => `Lanes in ${goal}`,
  noRuns: "No lane has been started.",
  statuses: { running: "running", finished: "finished", stopped: "stopped" },
};

const zh: typeof en = {
  lanes: "流程与预设",
  howToStart: "lane show <流程> 查看输入；lane start <流程> 名称=值 启动。",
  rule: "关键规则",
  inputs: "输入",
  stages: "阶段",
  required: "必填",
  gate: "需审批",
  fine: (id, stages) => `${id} 没有错误，共 ${stages} 个阶段。`,
  mistakes: "流程文件有错误",
  atLine: (line) => `第 ${line} 行`,
  started: (lane, goal, run) => `已在 ${goal} 启动 ${lane}：${run}。`,
  again: (id, cron, zone) => `之后按“${cron}”（${zone}）运行：${id}。`,
  stopped: (id) => `已停止 ${id}。`,
  runs: (goal) => `${goal} 的流程`,
  noRuns: "还没有启动任何流程。",
  statuses: { running: "进行中", finished: "已完成", stopped: "已停止" },
};

const laneWords = ({ language }: ChatContext) => ({ en, zh })[language];

const QUOTED = `"[^"]*"|'[^']*'|[“”„][^“”„]*[“”]|‘[^‘’]*’|「[^「」]*」`;
const NAME = "[A-Za-z][\\w-]{0,39}";
/** A value with no quotes runs up to the next `name=`. */
const PAIR = new RegExp(`(${NAME}) ?[=＝]\\s*(${QUOTED}|.*?)(?:\\s+(?=${NAME} ?[=＝])|$)`, "gsy");

/** `issue=7 topic="cats and dogs"`; null if that is not what was typed. */
function pairsIn(text: string): Record<string, string> | null {
  const pairs = [...text.matchAll(PAIR)];
  if (pairs.map(([whole]) => whole).join("") !== text) return null;
  return Object.fromEntries(pairs.map(([, name = "", value = ""]) => [name, unquote(value)]));
}

/** A file pasted after `lane check`, with its indentation, and without the fence around it. */
function pastedFile(message: string): string {
  const pasted = message.replace(/^.*?\bcheck\b[:：]? *\r?\n?/is, "");
  return /^\s*```(?:ya?ml(?=\s))? *\r?\n?(.*)```\s*$/s.exec(pasted)?.[1] ?? pasted;
}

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
