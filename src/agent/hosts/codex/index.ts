import type { Host } from "../host.ts";
import { connect } from "./connect.ts";
import { headless } from "./headless.ts";

export const codex: Host = {
  name: "codex",
  aliases: ["codex-cli", "codex-app"],
  title: "Codex",
  program: "codex",
  connect,
  headless,
  driver: {
    install: "npm install -g @openai/codex",
    testedVersion: "0.177.3",
    meters: "tokens",
    start: async (launch) => (await import("./driver.ts")).start(launch),
  },
};
