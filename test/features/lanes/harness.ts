import { expect } from "vitest";

/** Evidence of one kind. */
export const seen = (kind: string, more = {}) => ({ kind, summary: `Saw ${kind}`, ...more });

/** A scripted agent's turn: it must be at `stage`, and its evidence is about the run's subject unless it says otherwise. */
export async function begin(agent, stage: string) {
  const { turn, brief, reason } = await agent("turn.begin");
  expect(brief?.lane.stage ?? reason).toBe(stage);
  const finish = (outcome: string, evidence: object[], more = {}) =>
    agent("turn.finish", {
      turn: turn.id,
      outcome,
      evidence: evidence.map((piece) => ({ ...brief.lane.subject, ...piece })),
      ...more,
    });
  return {
    brief,
    finish,
    done: (...evidence: object[]) => finish("done", evidence),
    goOn: (...evidence: object[]) => finish("continue", evidence),
    useGrant: (action: string, subject = brief.lane.subject) =>
      agent("grant.use", { gate: brief.lane.gate, action, subject }),
  };
}

export async function work(agent, stage: string, ...evidence: object[]) {
  const turn = await begin(agent, stage);
  await turn.done(...evidence);
  return turn.brief;
}

/** A goal with two agents, and short ways to play its owner. */
export async function team(world, fields = {}) {
  const made = await world.newGoal({ quota: { slots: null }, ...fields });
  const { owner } = made;
  const openGates = async () => (await owner("gate.list", { status: "open" })).gates;
  return {
    ...made,
    first: await made.agent(),
    second: await made.agent(),
    openGates,
    async start(lane: string, inputs = {}) {
      const { run } = await owner("lane.start", { [lane.includes("\n") ? "yaml" : "lane"]: lane, inputs });
      return Object.assign(async () => (await owner("lane.get", { run: run.id })).run, { id: run.id });
    },
    /** Answers the one open gate, and returns it. */
    async answer(option: string, comment?: string) {
      const gates = await openGates();
      expect(gates).toHaveLength(1);
      await owner("gate.answer", { gate: gates[0].id, option, comment });
      return gates[0];
    },
  };
}

export const refused = (call: Promise<unknown>, code: string, words = "") =>
  expect(call).rejects.toMatchObject({ code, message: expect.stringContaining(words) });

export const route = ({ steps }) => steps.map(({ stage, outcome }) => `${stage}:${outcome}`);
