/** `git@host:owner/repo.git` */
const SCP_FORM = /^(?:[\w.-]+@)?([\w.-]+):(?!\/\/|:)\/?(.+)$/;

/**
 * A submodule's absolute address, if it is one of HTTP or SSH. `.gitmodules` is a pull request's to write, so it must
 * not lead to this machine's files, or run a helper.
 */
export function resolveSubmoduleUrl(written: string, parent: string): string | undefined {
  const isRelative = /^\.\.?\//.test(written);
  const base = `${toUrlForm(parent).replace(/\/$/, "")}/`;
  const absolute = isRelative && URL.canParse(written, base) ? new URL(written, base).href : written;
  const url = URL.canParse(toUrlForm(absolute)) ? new URL(toUrlForm(absolute)) : undefined;
  if (!url || !/^(?:https?|ssh):$/.test(url.protocol) || !/^[\w[]/.test(url.hostname)) return undefined;
  return url.protocol === "ssh:" ? absolute : url.href;
}

/** The same repository over HTTP, if `address` is on the server of `own`. */
export function onServerOf(own: string, address: string): string | undefined {
  if (!/^https?:/.test(own) || !URL.canParse(toUrlForm(address))) return undefined;
  const [server, url] = [new URL(own), new URL(toUrlForm(address))];
  const isSame = url.protocol === "ssh:" ? url.hostname.toLowerCase() === server.hostname : url.host === server.host;
  return isSame ? server.origin + url.pathname : undefined;
}

function toUrlForm(address: string): string {
  return address.replace(SCP_FORM, "ssh://git@$1/$2");
}
