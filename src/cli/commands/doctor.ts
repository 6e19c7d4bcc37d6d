import { command } from "../command.ts";

const MARKS = { ok: "ok  ", warning: "warn", failed: "FAIL" };

export default command({
  summary: "Check the database, Redis, chat tokens, scopes and channels, and say how to fix each.",
  examples: ["loopgate doctor"],
  async run(cli) {
    const report = await cli.client("operator").call("service.check", {});
    const lines = report.checks.flatMap(({ name, status, detail, fix }) => [
      `${MARKS[status]}  ${name}: ${detail}`,
      ...(fix ? [`      Fix: ${fix}`] : []),
    ]);
    cli.show(report, lines.join("\n"));
    return report.ok ? 0 : 1;
  },
});
