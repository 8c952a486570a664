import { onTestFinished } from "vitest";
import { createGitHubForge } from "../../src/github/forge.ts";
import { startGitHub } from "../support/github/index.ts";

/** A forge on a new stand-in. Its clock notes each sleep in `slept`, and fires a timer only through `timers`. */
export async function connect(options = {}) {
  const github = await startGitHub({ personal: true, ...options });
  github.allowActionsToOpenPulls();
  onTestFinished(() => github.stop());
  const slept = [];
  const timers = new Set<() => void>();
  const clock = {
    now: () => 0,
    random: () => 0,
    sleep: async (ms) => void slept.push(ms),
    after(_ms, fire) {
      timers.add(fire);
      return () => timers.delete(fire);
    },
  };
  const { token, apiUrl, owner, repo } = github;
  const another = (overrides = {}) => createGitHubForge({ token, apiUrl, owner, repo, clock, ...overrides });
  return { github, forge: another(), another, slept, timers };
}

export const count = (github, operation) => github.requests.filter((request) => request.operation === operation).length;
