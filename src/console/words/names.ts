/** What the service's closed sets are called on the page. */
import type { Evidence, Todo } from "../data/api.ts";
import type { Phrase } from "./index.ts";

type Names<Key extends string = string> = Readonly<Record<Key, Phrase>>;

export const STATUS: Names<Todo["status"]> = {
  todo: "Todo",
  claimed: "Claimed",
  running: "Running",
  user_gate: "User Gate",
  blocked: "Blocked",
  review: "Review",
  done: "Done",
  cancelled: "Cancelled",
};

export const OUTCOME: Names = {
  open: "Running",
  done: "Done",
  continue: "Continued",
  review: "To review",
  blocked: "Blocked",
  no_progress: "No progress",
  expired: "Expired",
};

export const SOURCE: Names<Evidence["source"]> = {
  runner: "Checked by the runner",
  github: "From GitHub",
  agent: "The agent's word",
};

export const TURN_KIND: Names = { work: "Work", repair: "Repair", review: "Review", monitor: "Monitor" };
export const ROLE: Names = { owner: "Owner", member: "Member", viewer: "Viewer" };
export const DELIVERY: Names = { pending: "Pending", delivered: "Delivered", failed: "Failed" };
export const PLATFORM: Names = { slack: "Slack", lark: "Lark", web: "the console", api: "the API" };

export const REASON: Names = {
  goal_closed: "The goal is closed.",
  goal_paused: "No turn begins until an owner resumes the goal.",
  goal_gated: "A gate holds all work until it is answered.",
  gate_open: "A gate waits for an answer.",
  quota_exhausted: "The quota is used up.",
  todo_ready: "A todo is ready for an agent to take.",
  review_ready: "A review is ready for an agent to take.",
  monitor_due: "A monitor is due.",
  no_progress: "A todo needs a new plan.",
  held_by_peers: "Agents hold all the work that is ready.",
  in_review: "The work awaits a review.",
  blocked: "What is left is blocked. Reopen it once the cause is gone.",
  not_due: "The next todo is not due yet.",
  missing_capability: "No agent is able to take what is left.",
  dependencies: "What is left waits on other todos.",
  nothing_to_do: "No todo is left. Add one.",
  provider_down: "An agent cannot use its model.",
  no_agents: "No agent has joined yet.",
};

export const MESSAGE: Names = {
  "chat.gate": "Gate",
  "chat.nudge": "Reminder",
  "chat.packet": "Review packet",
  "chat.notice": "Notice",
  "chat.digest": "Digest",
  "chat.board": "Board",
};
