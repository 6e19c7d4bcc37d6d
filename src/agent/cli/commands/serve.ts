import { command } from "../command.ts";

export default command({
  summary: "Run the service, with its jobs and console.",
  options: {
    "--no-worker": "Leave the jobs to `loopgate worker`",
    "--demo": "Also create a sample goal and run a scripted agent on it",
  },
  examples: ["loopgate serve", "loopgate serve --demo"],
  async run({ options, print }) {
    const { serve } = await import("../../../server/serve.ts");
    const { runDemo } = await import("../../../server/demo/run.ts");
    await serve({ http: true, worker: options.worker !== false }, async ({ url, adminToken, stopping }) => {
      if (options.demo) await runDemo({ url, adminToken, signal: stopping, log: print });
    });
  },
});
