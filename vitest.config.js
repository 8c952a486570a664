import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";
import { root } from "./scripts/setup.js";
import { findTiers } from "./scripts/tiers.js";

const { unit, integration } = findTiers(root);

/** Long files start first, so that no core idles at the end. Vitest goes by a file's size, and these are small. */
const LONGEST_FIRST = [
  /\/lifecycle-eks\./,
  /\/(?:simulation|helm|manifests|ledger)\//,
  /\/(?:fleet|lifecycle|survival)[\w-]*\.test/,
  /\/(?:acceptance|releases)\//,
  /./,
];

class LongestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => LONGEST_FIRST.findIndex((pattern) => pattern.test(moduleId.slice(root.length)));
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

// Tests must pass on a slow, busy machine, and the first to need a tool installs it.
const patience = { testTimeout: 300_000, hookTimeout: 300_000, expect: { poll: { timeout: 120_000 } } };

export default defineConfig({
  test: {
    sequence: { sequencer: LongestFirst },
    projects: [
      {
        test: {
          ...patience,
          name: "unit",
          include: unit,
          setupFiles: ["test/support/vitest-setup.ts", "test/support/vitest-unit.ts"],
          // Loading the source anew for each file would take longer than the tests.
          isolate: false,
          // Compiling it anew would be most of the time that one file takes.
          experimental: { fsModuleCache: true },
          maxWorkers: availableParallelism(),
          sequence: { groupOrder: 1 },
        },
      },
      {
        test: {
          ...patience,
          name: "integration",
          include: integration,
          globalSetup: ["test/support/vitest-run.ts"],
          setupFiles: ["test/support/vitest-setup.ts"],
          // These tests also wait: for servers to start, for backoffs and for timeouts.
          maxWorkers: availableParallelism() + 2,
          sequence: { groupOrder: 2 },
        },
      },
    ],
  },
});
