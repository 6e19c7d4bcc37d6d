import type { Output } from "../../../client/types.ts";
import { command } from "../command.ts";
import { withAnyGoal } from "../lane-file.ts";
import { printable } from "../render.ts";

export default command({
  summary: "List the lanes and presets that can be started.",
  operation: "lane.list",
  async run(cli) {
    const reply = (await cli.call("lane.list", await withAnyGoal(cli, await cli.input()))) as Output<"lane.list">;
    const width = Math.max(0, ...reply.lanes.map(({ id }) => id.length)) + 2;
    cli.show(reply, printable(reply.lanes.map(({ id, summary }) => id.padEnd(width) + summary).join("\n")));
  },
});
