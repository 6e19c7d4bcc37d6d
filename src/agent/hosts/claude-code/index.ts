import type { Host } from "../host.ts";
import { connect } from "./connect.ts";
import { headless } from "./headless.ts";

export const claudeCode: Host = {
  name: "claude-code",
  aliases: ["claude"],
  title: "Claude Code",
  program: "claude",
  connect,
  headless,
  driver: {
    install: "npm install -g @anthropic-ai/claude-code",
    testedVersion: "2.1.358",
    meters: "dollars",
    start: async (launch) => (await import("./driver.ts")).start(launch),
  },
};
