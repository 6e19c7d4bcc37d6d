import type { Host } from "../host.ts";
import { connect } from "./connect.ts";

export const opencode: Host = {
  name: "opencode",
  title: "OpenCode",
  program: "opencode",
  connect,
};
