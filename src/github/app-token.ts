import type { Clock } from "../model/clock.ts";
import type { RenewedToken } from "../model/github-token.ts";
import { Problem } from "../model/problem.ts";
import type { MintedToken } from "./app-installation.ts";

/** A token lasts an hour. It is replaced this long before its end, so that it outlasts a slow fetch or push. */
const MARGIN_MS = 10 * 60_000;
/** The wait after each renewal in a row. GitHub may refuse a token in its first five seconds (octokit/auth-app.js#65). */
const SETTLE_MS = [0, 0, 1000, 2000, 5000];

interface HeldToken {
  token: string;
  renewAt: number;
  endsAt: number;
}

/** A GitHub App's tokens, minted when they are needed. They are kept in memory only, so the post step mints its own. */
export function createAppToken(mint: () => Promise<MintedToken>, clock: Clock): RenewedToken {
  let held: HeldToken | undefined;
  let minting: Promise<HeldToken> | undefined;

  async function renew(): Promise<HeldToken> {
    const { token, lifetimeMs } = await mint();
    const endsAt = clock.now() + lifetimeMs;
    return (held = { token, endsAt, renewAt: endsAt - Math.min(MARGIN_MS, lifetimeMs / 2) });
  }

  /** Requests that overlap share one renewal. */
  async function current(refused?: string): Promise<string> {
    if (held && held.token !== refused && clock.now() < held.renewAt) return held.token;
    minting ??= renew().finally(() => (minting = undefined));
    try {
      return (await minting).token;
    } catch (error) {
      // An early renewal that failed must not fail a request that the old token can still make.
      if (!held || held.token === refused || clock.now() >= held.endsAt) throw error;
      held.renewAt = held.endsAt;
      return held.token;
    }
  }

  return {
    async use(attempt, wasRefused) {
      let token = await current();
      for (let refusals = 0; ; refusals++) {
        const result = await attempt(token);
        if (!wasRefused(result)) return result;
        const wait = SETTLE_MS[refusals];
        if (wait === undefined) {
          throw new Problem({
            what: `GitHub refused ${refusals + 1} tokens in a row that it had just given the App.`,
            fix: "Check GitHub's status page and the App's installation, and run it again.",
          });
        }
        token = await current(token);
        if (wait > 0) await clock.sleep(wait);
      }
    },
  };
}
