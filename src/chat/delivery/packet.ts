import type { Projector } from "../../core/runtime/projector.ts";
import type { Service } from "../../core/runtime/service.ts";
import { type PacketFacts, packetCard } from "../cards/packet.ts";
import { consoleLink } from "../console-link.ts";
import { packetFacts } from "../facts.ts";
import { packetPoster } from "../sql/goals.ts";
import { PACKET_TOPICS } from "./follow.ts";
import { KIND } from "./kinds.ts";
import { messageProjector } from "./projector.ts";

type Edition = { seq: number; facts?: PacketFacts; title?: "title" | "digest" };

/**
 * A channel's latest packet. Each `packet.post` is a new message, which stays as it was posted but for its last
 * question and its button: those follow a pause or a resume.
 */
export function packetProjector(service: Service): Projector {
  return messageProjector(service, KIND.packet, async ({ goal, message, projection, bound }) => {
    if (!bound) return message.leave();
    let edition = projection.state as Edition;
    let unsent = projection.state.unsent === true;
    if (edition.seq < goal.packet_seq) {
      await message.retire();
      const byService = (await packetPoster(service.database.sql, goal.id, goal.packet_seq)) === "service";
      // A packet that was never shown here must not take its news with it.
      const since = unsent ? Number(projection.state.since) : edition.seq;
      edition = {
        seq: goal.packet_seq,
        facts: await packetFacts(service, goal, since),
        title: byService ? "digest" : "title",
      };
      unsent = true;
      message.note({ ...edition, since, unsent });
    }
    if (edition.facts) {
      const { mayContinue, reason } = await packetFacts(service, goal);
      const link = consoleLink(service.publicUrl(), goal.id);
      await message.show(
        packetCard(goal, { ...edition.facts, mayContinue, reason }, edition.title ?? "title", link),
        unsent,
      );
      message.note({ unsent: false });
    }
    return { outcome: "delivered", topics: PACKET_TOPICS };
  });
}
