import type { Host } from "../host.ts";
import { connect } from "./connect.ts";

export const claudeCode: Host = {
  name: "claude-code",
  aliases: ["claude"],
  title: "Claude Code",
  program: "claude",
  connect,
};
