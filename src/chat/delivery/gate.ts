/** A gate's card in one channel, and the reminders that follow it. */

import { after } from "../../core/kernel/time.ts";
import { serviceStore } from "../../core/store/store.ts";
import { type Card, present } from "../cards/card.ts";
import { filesOf } from "../cards/files.ts";
import { type GateFacts, gateCard, nudgeCard } from "../cards/gate.ts";
import { retiredCard } from "../cards/notice.ts";
import { mayYetLand } from "../cards/review.ts";
import { wordsFor } from "../cards/words/index.ts";
import { gateFacts } from "../facts.ts";
import { platformsOf } from "../platforms.ts";
import { bindingsOf, EVERY_CHANNEL, faultAt } from "../sql/channels.ts";
import { type GateRow, readGate } from "../sql/goals.ts";
import { fileFacts, followFiles } from "./files.ts";
import { followGateDirectly, gateTopics, type Nudge, nudgeTime, quietUntil } from "./follow.ts";
import type { Delivered, MessageContext } from "./message.ts";
import { ChannelFault } from "./sender.ts";

/** A gate that ended before its card could be posted is still news for this long. */
const NEWS_SECONDS = 3600;
/** How long before its buttons die an open gate is posted again. */
const RENEW_SECONDS = 86_400;

/** An unbound channel's copy is withdrawn, and learns nothing more. */
export async function deliverGate(context: MessageContext): Promise<Delivered> {
  const { service, goal, message, now, projection } = context;
  const gate = await readGate(service.database.sql, goal.id, projection.subject ?? "");
  if (!gate || !context.bound) return message.leave(gate && retired(context, gate, "unbound"));

  const open = gate.status === "open";
  const isNews = open || (projection.delivered === 0 && after(gate.closed_at ?? now, NEWS_SECONDS) > now);
  if (!isNews && projection.delivered === 0 && !message.postedAt()) return { outcome: "gone" };

  const facts = await gateFacts(service, goal, gate);
  const files = open ? filesOf(gate, facts.review) : [];
  try {
    const renewal = renewalTime(context);
    if (open && renewal && renewal <= now) await message.retire(retired(context, gate, "reposted"));
    await message.show(gateCard({ ...facts, files: await fileFacts(context, files) }), isNews);
  } catch (error) {
    if (error instanceof ChannelFault) await askDirectlyIfNoChannelWorks(context, gate);
    throw error;
  }
  await followFiles(context, files);
  return { outcome: "delivered", topics: topicsOf(facts), again: open ? renewalTime(context) : null };
}

/** An edit notifies nobody, so a reminder or an escalation is a message of its own. Each is posted once. */
export async function deliverNudge(context: MessageContext): Promise<Delivered> {
  const { service, goal, message, now, projection } = context;
  const gate = await readGate(service.database.sql, goal.id, projection.subject ?? "");
  if (!gate || !context.bound) return message.leave(gate && retired(context, gate, "unbound"));

  const nudge = projection.state.nudge as Nudge;
  const sent = projection.state.sent === true;
  const called = goal.escalate_to.filter((person) => gate.answerers.includes(person));
  if (!sent && !message.postedAt()) {
    if (gate.status !== "open" || gate.votes.some(({ by }) => by === projection.state.person))
      return { outcome: "gone" };
    const time = nudgeTime(gate, nudge) ?? now;
    const again = time > now ? time : nudge === "reminder" ? quietUntil(goal, now) : null;
    if (again || (nudge === "escalation" && called.length === 0))
      return { outcome: "delivered", topics: gateTopics(gate), again };
  }
  const facts = await gateFacts(service, goal, gate);
  await message.show(nudgeCard(facts, nudge === "escalation" ? called : undefined), !sent && gate.status === "open");
  message.note({ sent: true });
  return { outcome: "delivered", topics: topicsOf(facts) };
}

/** An open card follows its todo's evidence and the refs of that. A decided one follows its change until that lands. */
function topicsOf({ goal, gate, evidence, review, change }: GateFacts): string[] {
  if (gate.status !== "open")
    return goal.status !== "closed" && mayYetLand(gate, change) ? [`todo:${gate.todo}`, "goal.closed"] : [];
  const refs = [gate.subject?.ref, ...(review?.evidence ?? evidence).map(({ ref }) => ref)];
  return present([...gateTopics(gate), gate.todo && `todo:${gate.todo}`, ...refs.map((ref) => ref && `ref:${ref}`)]);
}

function retired({ goal }: MessageContext, gate: GateRow, why: "unbound" | "reposted"): Card {
  const words = wordsFor(goal.language).gate;
  return retiredCard(goal, words.title[gate.kind], `${words[why]}\n${gate.id}`);
}

function renewalTime({ message, sender }: MessageContext): Date | null {
  const postedAt = message.postedAt();
  return postedAt && sender.cardLifeSeconds ? after(new Date(postedAt), sender.cardLifeSeconds - RENEW_SECONDS) : null;
}

async function askDirectlyIfNoChannelWorks(
  { service, goal, projection }: MessageContext,
  gate: GateRow,
): Promise<void> {
  if (gate.status !== "open" || projection.state.person) return;
  const { sql } = service.database;
  const faults = await Promise.all((await bindingsOf(sql, goal.id)).map((place) => faultAt(sql, place)));
  if (!faults.every(Boolean)) return;
  const names = platformsOf(service);
  const down = await Promise.all(names.map((platform) => faultAt(sql, { platform, channel: EVERY_CHANNEL })));
  const working = names.filter((_, at) => !down[at]);
  await serviceStore(service).change((tx) => followGateDirectly(tx, goal, gate, working));
}
