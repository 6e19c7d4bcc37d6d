import type { Host } from "../host.ts";
import { connect } from "./connect.ts";

export const codex: Host = {
  name: "codex",
  aliases: ["codex-cli", "codex-app"],
  title: "Codex",
  program: "codex",
  connect,
};
