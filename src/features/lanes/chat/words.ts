import type { ChatContext } from "../../../chat/context.ts";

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
  lessons: (goal: string) => `Lessons in ${goal}`,
  noLessons: "There are no lessons.",
  memory: (agents: readonly string[]): string =>
    agents.length > 0 ? `Reward Memory is on for ${agents.join(", ")}.` : "Reward Memory is off.",
  lessonStatuses: { proposed: "proposed", accepted: "accepted", retired: "retired" },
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
  lessons: (goal) => `${goal} 的经验`,
  noLessons: "还没有经验。",
  memory: (agents) => (agents.length > 0 ? `经验记忆已对 ${agents.join("、")} 开启。` : "经验记忆未开启。"),
  lessonStatuses: { proposed: "待确认", accepted: "已采纳", retired: "已停用" },
};

export const laneWords = ({ language }: ChatContext) => ({ en, zh })[language];
