import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { type Call, listAll } from "../support/http.ts";
import { assembleCast } from "./cast.ts";
import { CHECKS } from "./checks/all.ts";
import { checkCards } from "./checks/gates.ts";
import { type Cluster, startCluster } from "./cluster.ts";
import { createFaults, FAULT_NAMES, flushRedis } from "./faults.ts";
import { type Account, readAccount, type Violation } from "./history.ts";
import { createLedger } from "./ledger.ts";
import { type Attempt, scriptOwners, type Team } from "./owners.ts";
import { seeded } from "./random.ts";

export interface Plan {
  cli: string;
  seed: number;
  hours: number;
  /** Without kills each process lives through the whole run, so that its memory can be watched. */
  kills: boolean;
  /** How long the cards may stand still, once all is healed, before they count as left out of date. */
  patienceSeconds: number;
}

export interface Outcome {
  accounts: Account[];
  violations: Violation[];
  faults: Record<string, number>;
  /** Each process's resident megabytes, after each quarter of the run. */
  memory: Record<string, number[]>;
}

const STEP_SECONDS = 1_800;
const LEAST_FAULTS = FAULT_NAMES.length;
const STEPS_PER_FAULT = 15;

export async function soak({ cli, seed, hours, kills, patienceSeconds }: Plan): Promise<Outcome> {
  const cluster = await startCluster(cli);
  try {
    const ledger = createLedger(cluster.urls, cluster.now);
    const attempts: Attempt[] = [];
    const { admin, teams, agents } = await assembleCast(cluster, ledger, seed);
    const owners = teams.map((team) => scriptOwners(team, cluster, attempts, seeded(seed, team.goal)));
    const faults = createFaults(
      cluster,
      seeded(seed, "faults"),
      FAULT_NAMES.filter((name) => kills || !name.startsWith("kill")),
    );
    const jitter = seeded(seed, "clock");
    const steps = Math.ceil((hours * 3_600) / STEP_SECONDS);
    const faultEvery = Math.max(1, Math.min(STEPS_PER_FAULT, Math.floor(steps / LEAST_FAULTS)));
    const memory: Outcome["memory"] = {};

    for (let step = 1; step <= steps; step++) {
      if (step % faultEvery === 0) await faults.strike();
      // The clock moves among the calls, so that leases and deadlines end in the middle of them.
      const tick = sleep(jitter.between(0, 30)).then(() => cluster.advance(STEP_SECONDS));
      await Promise.all([tick, ...agents.map((act) => act()), ...owners.map((team) => team.step())]);
      if (!kills && step % Math.ceil(steps / 4) === 0) measure(cluster, memory);
    }
    await Promise.all([faults.heal(), ...owners.map((team) => team.settled())]);
    await loseEveryHint(cluster, teams);
    await letCardsSettle(cluster, admin, teams, patienceSeconds);

    const accounts = await Promise.all(teams.map((team) => readAccount(admin, team, ledger.entries, attempts)));
    const violations = [
      ...accounts.flatMap((account) => CHECKS.flatMap((check) => [...check(account)])),
      ...ledger.entries
        .filter(({ status }) => status >= 500)
        .map(({ operation }) => ({ kind: "server error", detail: operation })),
      ...cluster.unexpectedExits.map((detail) => ({ kind: "crash", detail })),
      ...cluster.loggedErrors().map((detail) => ({ kind: "logged error", detail })),
    ];
    return { accounts, violations, faults: faults.injected, memory };
  } finally {
    await cluster.close();
  }
}

/** The worst case, on purpose: questions are asked while no job can run, and then Redis forgets them. */
async function loseEveryHint(cluster: Cluster, teams: Team[]): Promise<void> {
  await Promise.all([cluster.stop("first", "SIGKILL"), cluster.stop("worker", "SIGKILL")]);
  for (const { goal, owners } of teams)
    await owners[0]?.call("gate.ask", { goal, question: `Last question of ${goal}.` });
  await cluster.stop("second", "SIGKILL");
  await flushRedis(cluster);
  await Promise.all([cluster.start("first"), cluster.start("second"), cluster.start("worker")]);
}

/** Waits for as long as cards keep catching up. It only reads, which gives the service no hint. */
async function letCardsSettle(cluster: Cluster, admin: Call, teams: Team[], patienceSeconds: number): Promise<void> {
  let fewest = Infinity;
  for (let still = 0; still < patienceSeconds; still++) {
    let behind = 0;
    for (const team of teams) {
      const gates = await listAll(admin, "gate.list", "gates", { goal: team.goal });
      behind += [...checkCards({ ...team, gates })].filter(({ kind }) => kind === "card out of date").length;
    }
    if (behind === 0) return;
    if (behind < fewest) [fewest, still] = [behind, 0];
    // A retry may be waiting minutes, by the database's clock.
    await Promise.all([sleep(1_000), cluster.advance(60)]);
  }
}

function measure(cluster: Cluster, memory: Outcome["memory"]): void {
  for (const [role, { child }] of cluster.processes) {
    const kilobytes = Number(execFileSync("ps", ["-o", "rss=", "-p", String(child.pid)]));
    memory[role] = [...(memory[role] ?? []), Math.round(kilobytes / 1024)];
  }
}
