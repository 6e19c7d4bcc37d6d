import { command } from "../command.ts";
import { EXIT, usageError } from "../exit.ts";
import { printable } from "../render.ts";
import { readInput } from "../text-file.ts";

export default command({
  summary: "Find the mistakes in a lane file, each with its line. It needs no service, and exits 1 if there are any.",
  operation: "lane.check",
  arguments: { "[file]": "The lane's YAML file, or - for stdin" },
  examples: ["loopgate lane check upgrade.yaml"],
  async run(cli) {
    const [file] = cli.args;
    const yaml = file ? await readInput(cli, file) : (await cli.input()).yaml;
    if (typeof yaml !== "string") throw usageError("Name the file: loopgate lane check <file>.");
    const { checkReply } = await import("../../../features/lanes/index.ts");
    const reply = checkReply(yaml);
    const lines = reply.lane
      ? [`${reply.lane.id} has no mistakes. Stages: ${reply.lane.stages.map(({ id }) => id).join(", ")}.`]
      : reply.problems.map(({ line, message }) => `${file ?? "yaml"}:${line}: ${message}`);
    cli.show(reply, printable(lines.join("\n")));
    return reply.ok ? EXIT.ok : EXIT.no;
  },
});
