import { writeFiles } from "../../support/scratch.ts";
import { anthropicWire } from "./anthropic.ts";
import type { OfflineHost } from "./hosts.ts";

export const opencode: OfflineHost = {
  name: "opencode",
  wire: () =>
    anthropicWire((step) => {
      if ("write" in step) return { name: "write", input: { filePath: step.write, content: step.content } };
      if ("run" in step) return { name: "bash", input: { command: step.run, description: step.reason } };
      return { name: `loopgate_${step.tool}`, input: step.input };
    }),
  prepare(home, modelUrl) {
    // These are the prices of Claude Code's default model, so one script costs the same on both hosts.
    const models = { scripted: { cost: { input: 4, output: 20 }, limit: { context: 10_000_000, output: 32_000 } } };
    const provider = { anthropic: { options: { baseURL: `${modelUrl}/v1`, apiKey: "dummy-key" }, models } };
    const config = { provider, model: "anthropic/scripted", enabled_providers: ["anthropic"], autoupdate: false };
    writeFiles(home, { ".config/opencode/opencode.json": JSON.stringify(config) });
    return {
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      OPENCODE_DISABLE_SHARE: "1",
      // Started by hand, it installs a package into each folder of settings. The model's server answers that with 404.
      npm_config_registry: modelUrl,
    };
  },
};
