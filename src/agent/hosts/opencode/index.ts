import type { Host } from "../host.ts";
import { connect } from "./connect.ts";
import { headless } from "./headless.ts";

export const opencode: Host = {
  name: "opencode",
  title: "OpenCode",
  program: "opencode",
  connect,
  headless,
  driver: {
    install: "npm install -g opencode-ai",
    testedVersion: "1.19.5",
    meters: "dollars",
    start: async (launch) => (await import("./driver.ts")).start(launch),
  },
};
