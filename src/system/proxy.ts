// Which proxy the environment names for a URL.
import { BlockList, isIP } from "node:net";

export type ProxyEnv = Readonly<Record<string, string | undefined>>;

/** Lower case wins, as for GitHub's runner and for git. */
export function proxyVariable(env: ProxyEnv, name: string): string | undefined {
  return env[name]?.trim() || env[name.toUpperCase()]?.trim() || undefined;
}

/** From `https_proxy` or `http_proxy`, unless `no_proxy` exempts the host. A proxy with no scheme is an HTTP proxy. */
export function findProxy(url: URL, env: ProxyEnv): string | undefined {
  const proxy = proxyVariable(env, `${url.protocol.slice(0, -1)}_proxy`);
  if (!proxy || isExempt(url, env)) return undefined;
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}

/** `no_proxy` lists hosts, domains and address ranges. A host may have a port, and `*` stands for all. */
export function isExempt(url: URL, env: ProxyEnv): boolean {
  const host = hostOf(url);
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  const names = [host, `${host}:${port}`, url.hostname, `${url.hostname}:${port}`];
  const entries = (proxyVariable(env, "no_proxy") ?? "").toLowerCase().match(/[^\s,]+/g) ?? [];
  return entries.some((entry) => {
    if (entry.includes("/")) return isInRange(host, entry);
    const suffix = `.${entry.replace(/^\*?\./, "")}`;
    return entry === "*" || names.some((name) => name === entry || name.endsWith(suffix));
  });
}

export function isLoopback(url: URL): boolean {
  return /^(?:localhost|127\.[\d.]+|::1)$/.test(hostOf(url));
}

function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

function isInRange(host: string, range: string): boolean {
  const [network = "", bits = ""] = range.split("/");
  const version = isIP(host);
  if (!version || version !== isIP(network) || !(Number(bits) <= (version === 4 ? 32 : 128))) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(host, family);
}
