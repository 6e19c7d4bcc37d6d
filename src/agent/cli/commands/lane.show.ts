import type { Output } from "../../../client/types.ts";
import { inputLines, stageLines } from "../../../shared/lane-lines.ts";
import { command } from "../command.ts";
import { withAnyGoal } from "../lane-file.ts";
import { printable } from "../render.ts";

export default command({
  summary: "Show a lane's inputs and stages, or its file.",
  operation: "lane.show",
  arguments: { "[lane]": "The lane's id" },
  options: { "--yaml": "Print its file, to start a lane of your own from" },
  examples: ["loopgate lane show issue-fix", "loopgate lane show issue-fix --yaml > our-fix.yaml"],
  async run(cli) {
    const body = await withAnyGoal(cli, { lane: cli.args[0], ...(await cli.input()) });
    const reply = (await cli.call("lane.show", body)) as Output<"lane.show">;
    const { lane, yaml } = reply;
    const section = (heading: string, lines: string[]) =>
      lines.length > 0 ? [`${heading}:\n  ${lines.join("\n  ")}`] : [];
    const parts = [
      `${lane.id}, version ${lane.version}. ${lane.summary}`,
      ...section("Key rule", lane.rule ? [lane.rule] : []),
      ...section("Inputs", inputLines(lane)),
      ...section("Stages", stageLines(lane)),
    ];
    cli.show(reply, printable(cli.options.yaml ? yaml.replace(/\r\n?/g, "\n").trimEnd() : parts.join("\n\n")));
  },
});
