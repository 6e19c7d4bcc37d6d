/** What the runner's parts share. */
import type { Client } from "../../client/client.ts";
import type { Input, OpenTurn, TurnReport } from "../../client/types.ts";
import type { Env } from "../../shared/environment.ts";
import type { Manifest } from "../../shared/manifest.ts";
import type { Target, TargetChoice } from "../git/target.ts";
import type { Worktree } from "../git/worktree.ts";
import type { ProviderFailure } from "../hosts/host.ts";
import type { HostWith } from "../hosts/index.ts";
import type { Transcript } from "./transcript.ts";

export const PERMISSION_MODES = ["ask", "allow", "deny"] as const;

/** Dollars for a million tokens of each kind. */
export type Price = Record<"input" | "cached" | "output", number>;

/** One runner's settings and surroundings. */
export interface Runner {
  /** Has the agent's own token, which no command or host is ever given. */
  client: Client;
  goal: string;
  manifest: Manifest;
  /** Null under `run -- <command>`. */
  host: HostWith<"driver"> | null;
  /** What came after `--`: the command, or more flags for the host. */
  args: string[];
  /** Shell commands by check name. They come from the operator; a todo only ever names one. */
  checks: Map<string, string>;
  worktree: boolean;
  /** Where changes land, under `--land`. */
  landing: TargetChoice | null;
  setup: string | null;
  permissions: (typeof PERMISSION_MODES)[number];
  allow: string[];
  price: Price | null;
  /** Null where the operator gave none. */
  idleSeconds: number | null;
  timeLimitSeconds: number | null;
  checkSeconds: number | null;
  answerSeconds: number;
  ttlSeconds: number;
  resume: boolean;
  /** When to exit, besides when the goal is closed. */
  until: "once" | "idle" | "stopped";
  cwd: string;
  env: Env;
  /** The operator has asked the runner to stop. */
  signal: AbortSignal;
  log(line: string): void;
  relay(stream: "stdout" | "stderr", text: string): void;
}

/** The part of a brief's `lane` that the runner acts on. */
export interface LaneStage {
  subject: { ref: string; revision: string } | null;
  keeps_subject: boolean;
  failure_route: boolean;
  read_only: boolean;
}

/** A turn in progress, and the place where its commands run. */
export interface Work {
  runner: Runner;
  open: OpenTurn;
  lane: LaneStage | null;
  /** The commit that a review or a lane's stage judges. */
  judged: { ref: string; revision: string } | null;
  /** The turn must leave the work as it found it. */
  readOnly: boolean;
  /** Has the token for this turn alone. */
  client: Client;
  worktree: Worktree | null;
  /** As it was when the turn began. Null without a worktree. */
  target: Target | null;
  transcript: Transcript;
  cwd: string;
  env: Env;
  /** The work must stop. Its reason says why, in a sentence. */
  signal: AbortSignal;
}

export type Cost = Pick<TurnReport, "usd" | "tokens" | "estimated">;

/** How the agent says that its turn ended. Nothing has been proved yet. */
export type StatedOutcome = Pick<TurnReport, "outcome" | "handoff" | "evidence" | "reviewer">;

/** How the agent's part of a turn ended. */
export type AgentEnding =
  /** `by` is set where nobody stated the outcome, and an exit code of 0 stands for it. */
  | { kind: "claim"; claim: StatedOutcome; by?: "script's exit" | "host's exit" }
  /** With `failed`, a turn taken at once would probably fare no better. With `verdict`, a review sends the work back. */
  | { kind: "unfinished"; why: string; failed?: true; verdict?: true }
  /** The command itself gave the todo back. */
  | { kind: "released"; why: Pick<Input<"todo.release">, "reason" | "detail"> }
  | { kind: "provider"; failure: ProviderFailure; title: string };

export interface Attempt {
  ending: AgentEnding;
  cost: Cost;
  /** The host's whole final message, or the end of a script's output. */
  lastWords: string;
  /** The tools that the agent was refused. */
  denied: string[];
}
