import { defineConfig } from "vitest/config";
import { root } from "../../scripts/setup.js";

export default defineConfig({
  test: {
    root,
    include: ["test/node/*.test.ts"],
    globalSetup: ["test/support/vitest-run.ts"],
    setupFiles: ["test/support/vitest-setup.ts"],
    // The rollouts mostly wait, so all of them run side by side.
    maxConcurrency: 20,
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
