/** The questions that a lane asks. Their facts come from the run's record, not from the agent that wants a yes. */
import type { Draft } from "../../../core/kernel/draft.ts";
import { openGate, type Question } from "../../../core/kernel/gate-state.ts";
import { type Effect, type Goal, SERVICE } from "../../../core/kernel/model.ts";
import { oneLine, shorten } from "../../../shared/text.ts";
import { type Cause, type Run, stageOf, type Visit } from "./model.ts";
import { figures, filled } from "./text.ts";

const WORDS = {
  en: {
    approve: "Approve",
    revise: "Request changes",
    reject: "Reject",
    goOn: "Go on",
    steer: "Go on, with guidance",
    stop: "Stop",
    rounds: (title: string, rounds: number) => `"${title}" has used its ${rounds} rounds. Allow as many again?`,
    peer: (title: string) => `No agent may take "${title}". Will you register one?`,
    whyNoPeer: "It needs an agent that has its capabilities and had no hand in the work that it judges.",
    baseline: "Baseline",
  },
  zh: {
    approve: "批准",
    revise: "要求修改",
    reject: "拒绝",
    goOn: "继续",
    steer: "给出指引后继续",
    stop: "停止",
    rounds: (title: string, rounds: number) => `“${title}”已用完 ${rounds} 轮。是否再允许同样多的轮次？`,
    peer: (title: string) => `没有智能体可以承接“${title}”。是否注册一个？`,
    whyNoPeer: "它需要一个具备所需能力、且未参与被评判工作的智能体。",
    baseline: "基线",
  },
} satisfies Record<Goal["language"], unknown>;

const option = (effect: Effect, label: string) => ({ id: effect, label, effect, description: null });

/** What has been done, newest first, so that a card which must cut keeps the latest. */
function record(run: Run, steps: Run["state"]["steps"], baseline: string): string {
  const ours = steps.toReversed().map((step) => {
    const facts = step.evidence.map(({ summary, url }) => (url ? `${summary} (${url})` : summary));
    const said = facts.length > 0 ? facts : [step.summary];
    return [`${step.stage} (${step.outcome})`, figures(step), ...said].filter(Boolean).join("\n");
  });
  const theirs = run.baselines.flatMap(({ run: id, results }) =>
    results.map((result) => `${baseline} ${id}, ${result.stage}\n${figures(result)}`),
  );
  return shorten([...ours.slice(0, 1), ...theirs, ...ours.slice(1)].join("\n\n"), 20_000);
}

function questionFor(draft: Draft, run: Run, visit: Visit, cause: Cause): Omit<Question, "todo"> {
  const words = WORDS[draft.goal.language];
  const stage = stageOf(run, visit.stage);
  const title = draft.todos.get(visit.open[0] ?? "")?.title ?? stage.id;
  const { subject, done, steps } = run.state;
  switch (cause) {
    case "lane":
      return {
        question: shorten(filled(run, stage.gate?.question ?? ""), 2000),
        context: record(run, done, words.baseline) || null,
        blocks: "todo",
        action: stage.gate?.action,
        subject: stage.subject === "keeps" && subject ? { ref: subject.ref, revision: subject.revision } : null,
        options: [
          option("approve", words.approve),
          ...(stage.next.revise ? [option("revise", words.revise)] : []),
          option("reject", words.reject),
        ],
      };
    case "lane_rounds":
      return {
        question: words.rounds(oneLine(title, 300), stage.rounds ?? 0),
        context: record(run, steps.slice(-4), words.baseline),
        blocks: "todo",
        options: [option("approve", words.goOn), option("revise", words.steer), option("reject", words.stop)],
      };
    case "lane_peer":
      return {
        question: words.peer(oneLine(title, 300)),
        context: words.whyNoPeer,
        blocks: "nothing",
        options: [option("approve", words.goOn), option("reject", words.stop)],
      };
  }
}

/** The service is the asker, so no agent can withdraw the question. */
export function ask(draft: Draft, run: Run, visit: Visit, cause: Cause): void {
  const question = { ...questionFor(draft, run, visit, cause), cause, todo: visit.open[0] ?? null };
  const stillOpen = visit.gates.filter((id) => draft.gates.get(id)?.status === "open");
  visit.gates = [...stillOpen, openGate(draft, question, SERVICE).id];
}
