import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import type { Output } from "../../../client/types.ts";
import { command, usageError } from "../command.ts";

type Reply = Output<"trajectory.export">;

const FORMATS: Readonly<Record<string, (reply: Reply) => string>> = {
  svg: ({ svg }) => svg,
  json: ({ trajectory }) => `${JSON.stringify(trajectory)}\n`,
};

function formatOf(file: string): (reply: Reply) => string {
  const format = FORMATS[/\.(svg|json)$/i.exec(file)?.[1]?.toLowerCase() ?? ""];
  if (!format) throw usageError(`--out: ${file} must end in .svg or .json, which chooses the format.`);
  return format;
}

export const trajectoryExportCommand = command({
  name: "trajectory.export",
  summary: "Export a goal's trajectory, safe to publish: shapes, times and counts. Without --out, print the SVG.",
  operation: "trajectory.export",
  options: { "--out <file...>": "Where to write: a .svg or a .json file. May be repeated" },
  examples: [
    "loopgate trajectory export --goal ship --out trajectory.svg --out trajectory.json",
    "loopgate trajectory export --goal ship --include-text > with-titles.svg",
  ],
  async run(cli) {
    const files = ((cli.options.out ?? []) as string[]).map((file) => ({ file, format: formatOf(file) }));
    const reply = (await cli.call("trajectory.export", await cli.input())) as Reply;
    for (const { file, format } of files) {
      await writeFile(resolve(cli.cwd, file), format(reply)).catch((error: NodeJS.ErrnoException) => {
        throw usageError(`Cannot write ${file} (${error.code}). Check its folder and the free space.`);
      });
    }
    cli.show(reply, files.length > 0 ? `Wrote ${files.map(({ file }) => file).join(" and ")}.` : reply.svg.trimEnd());
  },
});
