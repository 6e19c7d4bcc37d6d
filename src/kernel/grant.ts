import { refusalFor, requireWorkAllowed } from "./decision.ts";
import { announce, type Draft, todoIn } from "./draft.ts";
import type { Gate, Subject } from "./model.ts";
import { isCurrent } from "./refs.ts";
import { Refusal } from "./refusal.ts";

function requireGranted(gate: Gate): Subject {
  if (gate.status === "open") throw refusalFor("gate_open", gate.id);
  if (gate.answer?.effect !== "approve" || !gate.subject || gate.grant_revoked_at) {
    throw new Refusal(
      "not_granted",
      `${gate.id} grants nothing. Ask a gate with the action and its subject, and wait for approval.`,
    );
  }
  return gate.subject;
}

function requireUnused(gate: Gate): void {
  if (gate.grant_used_at) {
    throw new Refusal(
      "grant_used",
      `${gate.grant_used_by} has used this grant already. A second action needs a new gate.`,
    );
  }
}

/** A grant is for one action, on one subject, at one revision, once. */
export function useGrant(draft: Draft, gate: Gate, use: { action?: string | null; subject: Subject }): void {
  const agent = draft.actor.id;
  requireWorkAllowed(draft.goal);
  const { ref, revision } = requireGranted(gate);
  if (!gate.agents.includes(agent) && !(gate.todo && todoIn(draft, gate.todo).holder === agent)) {
    throw new Refusal("not_granted", "This grant is for the agent that asked for it, or that holds its todo.");
  }
  if (gate.todo && todoIn(draft, gate.todo).rejections.length > 0) {
    throw new Refusal(
      "not_granted",
      `Another gate has blocked ${gate.todo}. The grant waits until an owner reopens it.`,
    );
  }
  requireUnused(gate);
  if ((use.action ?? null) !== gate.action || use.subject.ref !== ref || use.subject.revision !== revision) {
    const granted = `${gate.action ? `"${gate.action}"` : "no named action"} on ${ref} at ${revision}`;
    throw new Refusal("grant_mismatch", `The grant is for ${granted}. Anything else needs a new gate.`);
  }
  if (!isCurrent(draft, ref, gate.subject_epoch)) {
    throw new Refusal("grant_stale", `${ref} has moved since this was asked. Ask again about its present revision.`);
  }
  gate.grant_used_by = agent;
  gate.grant_used_at = draft.now;
  announce(draft, "grant.used", { gate: gate.id, todo: gate.todo, data: { action: gate.action } });
}

export function revokeGrant(draft: Draft, gate: Gate): void {
  if (gate.grant_revoked_at) return;
  requireGranted(gate);
  requireUnused(gate);
  gate.grant_revoked_at = draft.now;
  announce(draft, "grant.revoked", { gate: gate.id, todo: gate.todo });
}
