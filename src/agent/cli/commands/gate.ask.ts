import type { Output } from "../../../client/types.ts";
import { awaitGate, TIMEOUT_OPTION, timeoutOf } from "../await-gate.ts";
import { command } from "../command.ts";
import { usageError } from "../exit.ts";

export default command({
  summary: "Ask a person a question. With --wait, an approval step for any script.",
  operation: "gate.ask",
  options: { "--wait": "Wait for the answer, and exit 0 only if it approves", ...TIMEOUT_OPTION },
  examples: [
    'loopgate gate ask --question "Deploy 2.0 to production?" --deadline 2h --wait && ./deploy.sh',
    'loopgate gate ask --question "Which store?" --options pg:approve:Postgres --options none:reject:Neither',
    'loopgate gate ask --question "Publish?" --action "npm publish" --subject package@2.0.0 --context-file notes.md',
  ],
  async run(cli) {
    if (timeoutOf(cli) !== undefined && !cli.options.wait) throw usageError("--timeout goes with --wait.");
    const body = await cli.input();
    const goal = typeof body.goal === "string" ? body.goal : await cli.goal();
    const reply = (await cli.call("gate.ask", { ...body, goal })) as Output<"gate.ask">;
    if (!cli.options.wait) return cli.show(reply);
    cli.warn(`Waiting for ${reply.gate.approvers.join(" or ")} to answer gate ${reply.gate.id}.`);
    return awaitGate(cli, goal, reply.gate.id, reply);
  },
});
