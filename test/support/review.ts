import { startWorld } from "./world.ts";

export const POLICY = ".github/slipway.yaml";

export function policyOf(...rules) {
  return { [POLICY]: JSON.stringify({ rules }, null, 2) };
}

/** A world in which alice, bob, carol and dave may write, and rita may only read. */
export async function startReview(files = {}, options = {}) {
  const users = { alice: "write", bob: "write", carol: "write", dave: "write", rita: "read" };
  const world = await startWorld({ files, users, ...options });
  return { ...world, gate: (number) => world.github.gate(number)?.state };
}

/** Lines for a spec's `setup`, which leave a mark each time that a cluster's code runs. */
export function marking(file) {
  return { setup: `echo "$SLIPWAY_PHASE" >> ${file}` };
}
