import { awaitGate, TIMEOUT_OPTION } from "../await-gate.ts";
import { command } from "../command.ts";
import { usageError } from "../exit.ts";

export default command({
  summary: "Wait for a gate that was asked earlier, and exit 0 only if it is approved.",
  options: { "--gate <id>": "The gate (required)", "--goal <id>": "Its goal", ...TIMEOUT_OPTION },
  examples: ["loopgate gate wait --gate <id> --timeout 30m"],
  async run(cli) {
    if (typeof cli.options.gate !== "string") throw usageError("Name the gate with --gate.");
    return awaitGate(cli, await cli.goal(), cli.options.gate);
  },
});
