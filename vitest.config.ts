import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import type { Reporter } from "vitest/node";

/** A test that is skipped in CI is a check that cannot fail. */
const refuseSkips: Reporter = {
  onTestRunEnd(modules) {
    for (const test of modules.flatMap((module) => [...module.children.allTests("skipped")])) {
      console.error(`Skipped, which CI does not allow: ${test.fullName}`);
      process.exitCode = 1;
    }
  },
};

export default defineConfig({
  test: {
    projects: [
      { extends: true, test: { name: "service", include: ["test/**/*.test.ts"], exclude: ["test/e2e/**"] } },
      // These install the real agent hosts and run them, which takes minutes.
      {
        extends: true,
        test: { name: "e2e", include: ["test/e2e/**/*.test.ts"], testTimeout: 180_000, hookTimeout: 600_000 },
      },
    ],
    reporters: process.env.CI === "true" ? ["default", refuseSkips] : ["default"],
    globalSetup: "test/support/global-setup.ts",
    // Tests spend much of their time waiting for a database or a child process.
    maxWorkers: Math.min(Math.max(availableParallelism(), 2), 6),
    // Generous, so that they hold on a loaded machine. No test measures speed.
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
});
