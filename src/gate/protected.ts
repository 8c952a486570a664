import { matchesAny } from "../lib/pattern.ts";
import { mayHaveBuiltInRole } from "../model/built-in-roles.ts";
import { destroys, type Change } from "../model/change.ts";
import type { Protection } from "../model/policy.ts";

export function isProtected(change: Change<unknown>, { protect }: Protection): boolean {
  if (!destroys(change)) return false;
  const named = [change.address, ...(change.movedFrom === undefined ? [] : [change.movedFrom])];
  return (change.role !== undefined && change.role !== "node-group") || named.some((one) => matchesAny(protect, one));
}

/** The changes that need `--allow-destroy`. `maxDeletes` is set when it is their number that protects them. */
export function findProtected(
  changes: Change<unknown>[],
  protection: Protection,
): { addresses: string[]; maxDeletes?: number } {
  const { maxDeletes } = protection;
  const destroying = changes.filter(destroys);
  const tooMany = maxDeletes !== undefined && destroying.length > maxDeletes;
  const protectedChanges = tooMany ? destroying : destroying.filter((change) => isProtected(change, protection));
  return {
    addresses: [...new Set(protectedChanges.map(({ address }) => address))],
    ...(tooMany ? { maxDeletes } : {}),
  };
}

/**
 * `changes`, less the roles that Slipway has learnt since it made the `approved` plan of them, so that an upgrade voids
 * no approval. What the spec or the policy has protected since then stays protected.
 */
export function withoutNewerRoles(changes: Change<unknown>[], approved: Change<unknown>[]): Change<unknown>[] {
  const hadRole = new Set(approved.filter(({ role }) => role).map(({ address }) => address));
  const hadNone = new Set(
    approved.filter((one) => destroys(one) && !hadRole.has(one.address)).map((one) => one.address),
  );
  return changes.map((one) =>
    hadNone.has(one.address) && mayHaveBuiltInRole(one.type) ? { ...one, role: undefined } : one,
  );
}
