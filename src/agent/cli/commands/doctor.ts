import { isLoopgateError } from "../../../shared/errors.ts";
import { command } from "../command.ts";

const MARKS = { ok: "ok  ", warning: "warn", failed: "FAIL" };

/** The service makes the checks, as it holds the settings. If it is away, that is the finding. */
function serviceIsAway(error: unknown) {
  if (!isLoopgateError(error, "unavailable")) throw error;
  const fix = "Run `loopgate serve`. If a setting or the database stops it, its last line says which.";
  return { ok: false, checks: [{ name: "Service", status: "failed", detail: error.message, fix } as const] };
}

export default command({
  summary: "Check the database, Redis, chat tokens, scopes and channels, and say how to fix each.",
  examples: ["loopgate doctor"],
  async run(cli) {
    const report = await cli.client("operator").call("service.check", {}).catch(serviceIsAway);
    const lines = report.checks.flatMap(({ name, status, detail, fix }) => [
      `${MARKS[status]}  ${name}: ${detail}`,
      ...(fix ? [`      Fix: ${fix}`] : []),
    ]);
    cli.show(report, lines.join("\n"));
    return report.ok ? 0 : 1;
  },
});
