/* The parts of a Terraform address. Any other address is that of a resource in the root module. */

const KEY = /\[(?:\d+|"(?:[^"\\]|\\.)*")\]/g;
const MODULE = new RegExp(`module\\.[^.[]+(?:${KEY.source})?\\.`, "gy");

/** The module instances that lead to an object, from the outermost: `module.eks.`, `module.group["a"].` */
export function modulesOf(address: string): string[] {
  return address.match(MODULE) ?? [];
}

/** Without its instance keys: the block in the configuration, which is what dependencies are between. */
export function withoutKeys(address: string): string {
  return address.replace(KEY, "");
}

/** The counterpart of `address` in the module instances of `other`. It is `address` itself unless they are siblings. */
export function counterpartOf(address: string, other: string): string {
  const [own, others] = [modulesOf(address), modulesOf(other)];
  const parting = own.findIndex((one, index) => withoutKeys(one) !== withoutKeys(others[index] ?? ""));
  const shared = parting < 0 ? own.length : parting;
  return others.slice(0, shared).join("") + address.slice(own.slice(0, shared).join("").length);
}

/** The same resource in the same module instance, with another key of its own. */
export function withKey(address: string, key: string): string {
  const modules = modulesOf(address).join("");
  return `${modules}${withoutKeys(address.slice(modules.length))}[${JSON.stringify(key)}]`;
}
