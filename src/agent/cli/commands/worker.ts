import { command } from "../command.ts";

export default command({
  summary: "Run the jobs alone, beside `loopgate serve --no-worker`.",
  examples: ["loopgate worker"],
  async run() {
    const { serve } = await import("../../../server/serve.ts");
    await serve({ http: false, worker: true });
  },
});
