import { resolve } from "node:path";
import type { Output } from "../../../client/types.ts";
import { MAX_PLAN_BYTES, PlannedGoal } from "../../../shared/loopx-plan.ts";
import { type Reading, readProject } from "../../loopx/project.ts";
import { summaryOf, summaryText } from "../../loopx/summary.ts";
import { type Cli, command, EXIT, exitCodeOf, usageError } from "../command.ts";
import { homeFolder } from "../private-files.ts";

export const importLoopxCommand = command({
  name: "import.loopx",
  summary: "Bring a LoopX 0.5 project's goals over, as the admin. All or nothing; a second run adds nothing.",
  needs: "loopx.import",
  arguments: { "<folder>": "The project, which holds .loopx/registry.json" },
  options: {
    "--dry-run": "Report what would come over and what would not, and write nothing",
    "--goal <id...>": "Only this LoopX goal; may be repeated",
    "--owner <person...>": "Who owns the goals and answers their gates (default operator); may be repeated",
    "--runtime-root <folder>": "Where the run history is, if not where the registry says or in ~/.codex/loopx",
  },
  examples: ["loopgate import loopx . --dry-run", "loopgate import loopx ~/site --owner owner"],
  async run(cli) {
    const { goal, owner, runtimeRoot, dryRun } = cli.options as {
      goal?: string[];
      owner?: string[];
      runtimeRoot?: string;
      dryRun?: true;
    };
    const readings = readProject({
      folder: resolve(cli.cwd, cli.args[0] ?? "."),
      home: homeFolder(cli.env),
      runtimeRoot: runtimeRoot && resolve(cli.cwd, runtimeRoot),
      goals: goal,
    });
    const goals = readings.map(checked);
    if (Buffer.byteLength(JSON.stringify(goals)) > MAX_PLAN_BYTES) {
      throw usageError(
        `One import may hold ${MAX_PLAN_BYTES / 1024 / 1024} MiB. Import the goals one at a time, with --goal.`,
      );
    }
    const results = await send(cli, { goals, owners: owner, dry_run: dryRun });
    const summaries = readings.map((reading) =>
      summaryOf(
        reading,
        results.find(({ id }) => id === reading.goal.id),
      ),
    );
    cli.show(
      { dry_run: dryRun === true, goals: summaries },
      summaries.map((summary) => summaryText(summary, dryRun === true)).join("\n\n"),
    );
  },
});

function checked({ goal }: Reading): PlannedGoal {
  const [issue] = PlannedGoal.safeParse(goal).error?.issues ?? [];
  if (issue)
    throw usageError(
      `The goal ${goal.id} does not fit: ${issue.path.join(".")}: ${issue.message}. Nothing was imported.`,
    );
  return goal;
}

/** A dry run is worth having before there is a service. */
async function send(
  cli: Cli,
  input: { goals: PlannedGoal[]; owners?: string[]; dry_run?: boolean },
): Promise<Output<"loopx.import">["goals"]> {
  try {
    return (await cli.client("operator").call("loopx.import", input, { replySeconds: 600 })).goals;
  } catch (error) {
    if (!input.dry_run || (exitCodeOf(error) !== EXIT.unavailable && exitCodeOf(error) !== EXIT.denied)) throw error;
    cli.warn("No service could be asked as the admin, so clashes with its goals were not checked.");
    return [];
  }
}
