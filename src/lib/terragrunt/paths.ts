import { posix } from "node:path";
import type { HclValue } from "../hcl/values.ts";

export const UNIT_FILE = "terragrunt.hcl";
/** The folder, in a unit's own, in which Terragrunt puts together the root that the engine runs. */
export const UNIT_CACHE = ".terragrunt-cache";

/** Stands for the checkout's absolute path, which Terragrunt's functions give. */
export const CHECKOUT = "/\uE004";

export function inCheckout(path: string): string {
  return posix.join(CHECKOUT, path);
}

/** From the repository's root, with any part that is not known kept. Nothing for what is no path in the repository. */
export function toRepositoryPath(value: HclValue, from: string): string | undefined {
  if (typeof value !== "string" || value === "" || /\n|:\/\/|::/.test(value)) return undefined;
  const path = posix.resolve(inCheckout(from), value);
  if (path === CHECKOUT) return ".";
  return path.startsWith(`${CHECKOUT}/`) ? path.slice(CHECKOUT.length + 1) : undefined;
}
