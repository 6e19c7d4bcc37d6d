import { z } from "zod";
import { moveRef } from "../kernel/evidence.ts";
import { markPacketPosted } from "../kernel/goal.ts";
import { packetFacts } from "../store/facts/commands.ts";
import { subjects } from "../store/facts/refs.ts";
import { GoalId } from "./inputs/basic.ts";
import { RefName, Revision } from "./inputs/todo.ts";
import { ANYONE, operation } from "./operation.ts";
import { PacketReply, showPacket } from "./outputs/packet.ts";
import { Seq } from "./page.ts";

const MAX_REVISIONS = 200;

export const packetOperations = [
  operation({
    name: "packet.get",
    summary:
      "Answer the five questions: the objective, what is next, what needs a human, what evidence changed, and whether work may go on.",
    callers: ANYONE,
    role: "viewer",
    readOnly: true,
    cli: { prints: "packet" },
    input: z.strictObject({
      goal: GoalId,
      since_seq: Seq.nullish().describe("Count new evidence from this event, not from the last packet.post"),
    }),
    output: PacketReply,
    async run({ input, store, runtime: { database, features } }) {
      const state = await store.readGoal(input.goal, packetFacts);
      return { packet: await showPacket(database.sql, state, input.since_seq ?? state.goal.packet_seq, features) };
    },
  }),

  operation({
    name: "packet.post",
    summary: "Post the review packet to the goal's channels. The next one reports what changed after it.",
    callers: ANYONE,
    role: "member",
    inTurn: true,
    input: z.strictObject({ goal: GoalId }),
    output: PacketReply,
    run: ({ input, store, runtime }) =>
      store.decide(input.goal, packetFacts, markPacketPosted, async ({ state }, { sql }) => ({
        packet: await showPacket(sql, state, state.facts.goal.packet_seq, runtime.features),
      })),
  }),

  operation({
    name: "state.refresh",
    summary: "Say where refs are now, which makes evidence and grants at other revisions stale, and get the packet.",
    callers: ANYONE,
    role: "member",
    inTurn: true,
    cli: { examples: ["--revisions app#main=3f2a9c1"], neverAsAdmin: true, prints: "packet" },
    input: z.strictObject({
      goal: GoalId,
      revisions: z
        .record(RefName, Revision)
        .refine(
          (revisions) => Object.keys(revisions).length <= MAX_REVISIONS,
          `may name at most ${MAX_REVISIONS} refs.`,
        )
        .nullish()
        .describe("Each ref's present revision"),
    }),
    output: PacketReply,
    run: ({ input: { goal, revisions }, store, runtime }) =>
      store.change(async (tx) => {
        const moves = Object.entries(revisions ?? {}).map(([ref, revision]) => ({ ref, revision }));
        await tx.decide(goal, subjects(moves), (draft) => moves.map((subject) => moveRef(draft, subject)));
        const { state } = await tx.decide(goal, packetFacts, () => {});
        return { packet: await showPacket(tx.sql, state, state.goal.packet_seq, runtime.features) };
      }),
  }),
] as const;
