import type { Clock } from "../model/clock.ts";
import type { RenewedToken } from "../model/github-token.ts";
import { Problem } from "../model/problem.ts";
import type { MintedToken } from "./app-installation.ts";

/** A token lasts an hour. It is replaced this long before its end, so that it outlasts a slow fetch or push. */
const MARGIN_MS = 10 * 60_000;
/** The wait after each renewal in a row. GitHub may refuse a token in its first five seconds (octokit/auth-app.js#65). */
const SETTLE_MS = [0, 0, 1000, 2000, 5000];
/**
 * A new token's permissions reach GitHub's servers late (octokit/auth-app.js#589). A 403 or 404 in that time would pass for
 * "no write access" or "no such team", so the request is made again when the token has each of these ages.
 */
const RECHECK_AT_AGE_MS = [3000, 10_000];

interface HeldToken {
  token: string;
  mintedAt: number;
  renewAt: number;
  endsAt: number;
}

/** A GitHub App's tokens, minted when they are needed. They are kept in memory only, so the post step mints its own. */
export function createAppToken(mint: () => Promise<MintedToken>, clock: Clock): RenewedToken {
  let held: HeldToken | undefined;
  let minting: Promise<HeldToken> | undefined;

  async function renew(): Promise<HeldToken> {
    const { token, lifetimeMs } = await mint();
    const mintedAt = clock.now();
    const endsAt = mintedAt + lifetimeMs;
    return (held = { token, mintedAt, endsAt, renewAt: endsAt - Math.min(MARGIN_MS, lifetimeMs / 2) });
  }

  /** Requests that overlap share one renewal. */
  async function current(refused?: string): Promise<HeldToken> {
    if (held && held.token !== refused && clock.now() < held.renewAt) return held;
    minting ??= renew().finally(() => (minting = undefined));
    try {
      return await minting;
    } catch (error) {
      // An early renewal that failed must not fail a request that the old token can still make.
      if (!held || held.token === refused || clock.now() >= held.endsAt) throw error;
      held.renewAt = held.endsAt;
      return held;
    }
  }

  return {
    async use(attempt, faultOf) {
      let { token, mintedAt } = await current();
      for (let refusals = 0; ; refusals++) {
        let askedAt = clock.now();
        let result = await attempt(token);
        for (const age of RECHECK_AT_AGE_MS) {
          if (faultOf(result) !== "denied" || askedAt >= mintedAt + age) continue;
          await clock.sleep(Math.max(0, mintedAt + age - clock.now()));
          askedAt = clock.now();
          result = await attempt(token);
        }
        if (faultOf(result) !== "refused") return result;
        const wait = SETTLE_MS[refusals];
        if (wait === undefined) {
          throw new Problem({
            what: `GitHub refused ${refusals + 1} tokens in a row that it had just given the App.`,
            fix: "Check GitHub's status page and the App's installation, and run it again.",
          });
        }
        ({ token, mintedAt } = await current(token));
        if (wait > 0) await clock.sleep(wait);
      }
    },
  };
}
