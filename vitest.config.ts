import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/global-setup.ts",
    // Tests spend much of their time waiting for a database or a child process.
    maxWorkers: Math.min(Math.max(availableParallelism(), 2), 6),
    // Generous, so that they hold on a loaded machine. No test measures speed.
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
});
