import { isDeepStrictEqual } from "node:util";
import { appendEvent, type Draft, memberKey } from "./draft.ts";
import { revokeLease } from "./edit-todo.ts";
import type { Actor, Goal, Limits, Member, Role } from "./model.ts";
import { Refusal } from "./refusal.ts";

export type MemberId = Pick<Member, "kind" | "id">;

function without(ids: readonly string[], id: string): readonly string[] {
  return ids.includes(id) ? ids.filter((other) => other !== id) : ids;
}

/** Keeps the goal's lists of people true to a person's new role; null is no role. */
function follow({ goal }: Draft, person: string, role: Role | null): void {
  if (role !== "owner") goal.owners = without(goal.owners, person);
  else if (!goal.owners.includes(person)) goal.owners = [...goal.owners, person];
  if (role === "viewer" || role === null) goal.approvers = without(goal.approvers, person);
  if (role === null) goal.escalate_to = without(goal.escalate_to, person);
  if (goal.owners.length === 0) {
    throw new Refusal("last_owner", `${person} is the goal's only owner. Make someone else an owner first.`);
  }
}

export function setMember(draft: Draft, who: MemberId, role: Role, quota?: Limits | null): void {
  const old = draft.members.get(memberKey(who));
  const { kind, id } = who;
  const member = { goal: draft.goal.id, kind, id, role, quota: quota === undefined ? (old?.quota ?? null) : quota };
  if (old?.role === role && isDeepStrictEqual(old.quota, member.quota)) return;
  draft.members.set(memberKey(who), member);
  if (kind === "person") follow(draft, id, role);
  appendEvent(draft, "member.set", { data: { kind, id, role } });
}

export function removeMember(draft: Draft, who: MemberId): void {
  const { kind, id } = who;
  if (!draft.members.delete(memberKey(who))) return;
  if (kind === "person") follow(draft, id, null);
  else endTurnOf(draft, id, "member_removed");
  appendEvent(draft, "member.removed", { data: { kind, id } });
}

export function endTurnOf(draft: Draft, agent: string, reason: "member_removed" | "token_revoked"): void {
  for (const todo of draft.todos.values()) if (todo.holder === agent) revokeLease(draft, todo, reason);
}

/**
 * An agent's token opens all of its goals, so only someone who owns them all may get it, stop it or change the agent.
 * Having registered the agent counts only while it has no goal.
 */
export function requireAgentManager(
  caller: Actor,
  agent: { id: string; registrar: string | null },
  goals: readonly Pick<Goal, "owners">[],
): void {
  if (caller.kind === "admin") return;
  const manages =
    goals.length > 0 ? goals.every(({ owners }) => owners.includes(caller.id)) : agent.registrar === caller.id;
  if (caller.kind === "person" && manages) return;
  throw new Refusal(
    "forbidden",
    `Only the admin, or an owner of all of ${agent.id}'s goals, may do this. To keep it out of your goal, use member.remove.`,
  );
}
