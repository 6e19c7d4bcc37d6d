const STOP = "Stop working, and end any open turn with turn_finish (continue).";
const OTHER_WORK = "Call turn_begin, which picks a todo that you can take.";
const ASK_AGAIN = "Do not act. Call gate_ask again with the action and the present subject.";

/** What a model should do after each refusal, in the tools' own names. */
const NEXT_STEPS: Record<string, string> = {
  turn_over: "Reply with your final message.",
  not_done: "Mend that, then call turn_finish again.",
  unauthenticated: "Stop, and ask a person to run `loopgate connect` again.",
  invalid_input: "Correct the arguments and call again.",
  too_large: "Send less, and link to the rest.",
  not_found: "Check the id. todo_list and todo_get show those of todos and gates.",
  forbidden: "This is not yours to do. If it is needed, ask a person with gate_ask.",
  rate_limited: "Wait a few seconds and call again.",
  unavailable: "Wait a little and call again. If it lasts, stop and say so.",
  goal_closed: STOP,
  goal_paused: STOP,
  quota_exhausted: "Stop until the quota returns.",
  gate_open: "Wait with gate_get and wait_seconds, or end your turn with turn_finish (continue).",
  lease_lost: "Stop working on that todo. Call turn_begin for a new turn.",
  lease_held:
    "If the open turn is yours, finish it, or call turn_begin with resume after a crash. Else leave that todo to its holder.",
  no_turn: "Call turn_begin first.",
  evidence_required: "Run the check and send its passing evidence, or finish with continue.",
  evidence_stale: "Run the check again at the present revision and send that evidence.",
  not_granted: "Do not act: it was not approved.",
  grant_used: ASK_AGAIN,
  grant_mismatch: ASK_AGAIN,
  grant_stale: ASK_AGAIN,
  ...Object.fromEntries(
    [
      "todo_closed",
      "blocked",
      "in_review",
      "own_work",
      "dependencies",
      "not_due",
      "missing_capability",
      "scope_conflict",
    ].map((code) => [code, OTHER_WORK]),
  ),
};

export function nextStep(code: string): string {
  return NEXT_STEPS[code] ?? "Do not repeat this call. quota_should_run says whether there is work.";
}
