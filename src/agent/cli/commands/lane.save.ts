import type { Output } from "../../../client/types.ts";
import { command } from "../command.ts";
import { readInput } from "../text-file.ts";

export default command({
  summary:
    "Keep a lane file in a goal, to be started by its id. Runs under way keep the version that they started with.",
  operation: "lane.save",
  arguments: { "[file]": "The lane's YAML file, or - for stdin" },
  examples: ["loopgate lane save upgrade.yaml --goal ship"],
  async run(cli) {
    const [file] = cli.args;
    const body = { ...(await cli.input()), ...(file && { yaml: await readInput(cli, file) }) };
    const reply = (await cli.call("lane.save", body)) as Output<"lane.save">;
    cli.show(reply, `Saved ${reply.lane.id}, version ${reply.lane.version}.`);
  },
});
