// Whom the action is on GitHub: a GitHub App, or the holder of `github-token`.
import type { AppPermissions } from "../github/app-installation.ts";
import { createAppToken } from "../github/app-token.ts";
import type { WorkflowJob } from "../github/runner.ts";
import { memoizeAsyncFunction } from "../lib/memoize.ts";
import type { Clock } from "../model/clock.ts";
import type { GitHubToken } from "../model/github-token.ts";
import type { Secrets } from "../model/secrets.ts";
import type { ProxyEnv } from "../system/proxy.ts";
import type { ActionInputs } from "./inputs.ts";

const APP_NEEDS: AppPermissions = {
  contents: "write",
  issues: "write",
  pull_requests: "write",
  statuses: "write",
  actions: "read",
};
/** A fleet's plan job only reads. For its apply jobs, the route job has checked the rest. */
const FLEET_JOB_NEEDS: AppPermissions = { contents: "read" };

export interface Login {
  token: GitHubToken;
  /** What no child's environment may hold. */
  withheld: string[];
  /** Adds the key and the tokens to `secrets`, also those that are minted later. */
  hideIn(secrets: Secrets): void;
}

export function createLogin(job: WorkflowJob, { token, app, mode }: ActionInputs, env: ProxyEnv, clock: Clock): Login {
  const hidden = [token, ...(app?.key.secrets ?? [])];
  const redactors: Secrets[] = [];
  const login: Login = {
    token,
    withheld: [...hidden],
    hideIn(secrets) {
      for (const value of hidden) secrets.add(value);
      redactors.push(secrets);
    },
  };
  if (!app) return login;

  const needs = mode === "run" ? FLEET_JOB_NEEDS : APP_NEEDS;
  const options = { ...job, app: { id: app.id, privateKey: app.key.pem }, needs, env, clock };
  // It brings the API's client, which git's first requests need not wait for when there is no App.
  const loadMinter = memoizeAsyncFunction(async () =>
    (await import("../github/app-installation.ts")).createTokenMinter(options),
  );
  async function mintAndHide() {
    const minted = await (await loadMinter())();
    hidden.push(minted.token);
    for (const secrets of redactors) secrets.add(minted.token);
    return minted;
  }
  return { ...login, token: createAppToken(mintAndHide, clock) };
}
