import type { Host } from "../host.ts";

export const gemini: Host = { name: "gemini", aliases: ["gemini-cli"], title: "Gemini CLI", program: "gemini" };

/** Any other agent that speaks the Agent Client Protocol. Its command is what the operator typed after `--`. */
export const acp: Host = { name: "acp", title: "The ACP agent" };
