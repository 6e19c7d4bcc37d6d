/** What the lander's parts share. */
import type { Input, Output } from "../../client/types.ts";
import type { FileStore } from "../git/bundle.ts";
import type { Clone } from "../git/target.ts";
import type { Runner } from "../runner/runner.ts";
import { quotable } from "../runner/secrets.ts";
import type { PullRequests } from "./pull-requests.ts";

export interface LandingSettings
  extends Pick<
    Runner,
    "client" | "goal" | "checks" | "setup" | "checkSeconds" | "cwd" | "env" | "signal" | "log" | "relay"
  > {
  /** The target: the branch that changes land on. */
  into: string;
  /** Where it moves: in this clone, also at the remote, or by a pull request that somebody merges. */
  mode: "local" | "push" | "pull-request";
  noAsk: boolean;
}

export interface Lander extends LandingSettings {
  clone: Clone;
  store: FileStore;
  /** Tells this clone's lander from all others, and stays the same when it is started again. */
  place: string;
  pullRequests: PullRequests | null;
}

/** A change that has its yes. */
export type Ready = Output<"landing.next">["ready"][number];

export type Outcome = Input<"landing.finish">["outcome"];

/** The change must wait, through no fault of its own. `output` is what git or a check printed. */
export function stalled(
  { env }: Lander,
  cause: Extract<Outcome, { result: "stalled" }>["problem"]["cause"],
  why: string,
  output = "",
): Extract<Outcome, { result: "stalled" }> {
  return { result: "stalled", problem: { cause, detail: detailOf(env, why, output) } };
}

export function detailOf(env: Lander["env"], why: string, output: string): string {
  return `${quotable(why, env, 990, "start")}\n${quotable(output, env, 1000)}`.trim();
}
