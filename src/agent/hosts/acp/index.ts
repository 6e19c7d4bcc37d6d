import type { Host } from "../host.ts";

export const gemini: Host = {
  name: "gemini",
  aliases: ["gemini-cli"],
  title: "Gemini CLI",
  program: "gemini",
  driver: {
    install: "npm install -g @google/gemini-cli",
    testedVersion: "0.72.0",
    meters: "nothing",
    start: async (launch) => (await import("./gemini.ts")).start(launch),
  },
};

/** Any other agent that speaks the Agent Client Protocol. Its command is what the operator typed after `--`. */
export const acp: Host = {
  name: "acp",
  title: "The ACP agent",
  driver: {
    meters: "nothing",
    async start(launch) {
      const { start } = await import("./driver.ts");
      return start(launch, { title: "The ACP agent", argv: launch.args, env: launch.env });
    },
  },
};
