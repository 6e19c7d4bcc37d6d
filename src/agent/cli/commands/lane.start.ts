import type { Output } from "../../../client/types.ts";
import { command } from "../command.ts";
import { usageError } from "../exit.ts";
import { laneBody } from "../lane-file.ts";
import { printable, table } from "../render.ts";

const PAIR = /^([\w-]+)=(.*)$/s;

export default command({
  summary: "Start a lane, by its id or from its file. A preset runs now, and again on its schedule.",
  operation: "lane.start",
  arguments: { "[lane]": "A lane's id, or its YAML file", "[inputs...]": "Its inputs, each as name=value" },
  examples: [
    "loopgate lane start issue-fix issue=acme/app#7",
    'loopgate lane start daily-triage cron="30 8 * * 1-5" time_zone=Europe/Paris',
    "loopgate lane start upgrade.yaml package=zod",
  ],
  async run(cli) {
    const [name, extra] = cli.args.filter((word) => !PAIR.test(word));
    if (extra)
      throw usageError(
        `An input is written name=value, not ${JSON.stringify(extra)}. Put a value with spaces in quotes.`,
      );
    const body = await laneBody(cli, name);
    const pairs = Object.fromEntries(
      cli.args.flatMap((word) => (PAIR.test(word) ? [PAIR.exec(word)?.slice(1) ?? []] : [])),
    );
    const inputs: unknown = Object.assign(pairs, body.inputs);
    const reply = (await cli.call("lane.start", { ...body, inputs })) as Output<"lane.start">;
    const { run, todos, schedule } = reply;
    const lines = [
      `Started ${run.lane}, as ${run.id}.`,
      ...(schedule ? [`It runs again at ${schedule.next_at}, as ${schedule.id}.`] : []),
      ...table(todos.map(({ id, status, title }) => ({ id, status, title }))),
    ];
    cli.show(reply, printable(lines.join("\n")));
  },
});
