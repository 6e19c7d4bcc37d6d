import { command } from "../command.ts";
import { DEFAULT_CHECK_SECONDS, flagsOf, LANDING_FLAGS, landingOf, untilStopped } from "../runner-flags.ts";

export const landCommand = command({
  name: "land",
  needs: "landing.next",
  summary: "Land a goal's accepted changes from this clone, one at a time, each after checking it again.",
  options: {
    "--goal <id>": "The goal whose changes land",
    "--check <name=command...>": "Must pass on every merged result; may be repeated",
    "--check-timeout <duration>": "Fail a check or --setup that takes this long (default 30m)",
    "--setup <command>": "Prepares each merged result for the checks, such as npm ci",
    ...LANDING_FLAGS,
    "--until-idle": "Exit when nothing more can land without a person",
  },
  examples: [
    'loopgate land --check tests="npm test" --push',
    'loopgate land --into main --check tests="npm test" --pull-request --until-idle',
  ],
  async run(cli) {
    const { text, duration, checks } = flagsOf(cli);
    const settings = {
      ...(await landingOf(cli)),
      checks: checks(),
      setup: text("setup"),
      checkSeconds: duration("--check-timeout", "checkTimeout") ?? DEFAULT_CHECK_SECONDS,
    };
    const { landChanges, openLander } = await import("../../lander/queue.ts");
    await untilStopped(cli, "lander", async (process) => {
      const lander = await openLander({ ...process, ...settings });
      await landChanges(lander, cli.options.untilIdle ? AbortSignal.abort() : process.signal);
    });
  },
});
