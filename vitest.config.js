import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: ["test/support/vitest-run.ts"],
    setupFiles: ["test/support/vitest-setup.ts"],
    // Tests run real engines, and must pass on a slow, busy machine.
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 120_000 } },
    maxWorkers: Math.max(2, availableParallelism() - 1),
  },
});
