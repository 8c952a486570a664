import { createHash } from "node:crypto";
import { unzipSync } from "fflate";
import { failed, succeeded, type Outcome } from "../../model/diagnostic.ts";
import { Problem } from "../../model/problem.ts";
import { createFetch } from "../../system/fetch.ts";
import type { EngineRelease } from "./releases.ts";

/** A release is about a tenth of this. */
const MAX_BYTES = 400 * 1024 * 1024;

/** The release's program, from an archive that has the checksum which its publisher lists. */
export async function downloadRelease(release: EngineRelease, signal: AbortSignal): Promise<Outcome<Uint8Array>> {
  const { name, archive, folder, setting } = release;
  const permanentError = (summary: string) => failed({ summary, class: "permanent", fix: suggestFix(release) });
  if (!/^https?:\/\//.test(folder) || !URL.canParse(folder))
    return permanentError(`${setting} is neither a URL nor "off".`);

  const sums = await fetchReleaseFile(release, release.sums, signal);
  if (!sums.ok) return sums;
  const listed = sums.value
    .toString()
    .split("\n")
    .map((line) => line.trim().split(/\s+\*?/));
  const [sum] = listed.find(([, file]) => file === archive) ?? [];
  if (!sum) return permanentError(`${release.sums} does not list ${archive}.`);

  const zip = await fetchReleaseFile(release, archive, signal);
  if (!zip.ok) return zip;
  if (createHash("sha256").update(zip.value).digest("hex") !== sum.toLowerCase()) {
    return permanentError(`${archive} does not have the checksum that ${release.sums} lists, so it was not installed.`);
  }
  const program = unzipProgram(zip.value, name);
  return program ? succeeded(program) : permanentError(`${archive} holds no program named ${name}.`);
}

function unzipProgram(zip: Uint8Array, name: string): Uint8Array | undefined {
  try {
    return unzipSync(zip, { filter: (file) => file.name === name && file.originalSize <= MAX_BYTES })[name];
  } catch {
    return undefined;
  }
}

function suggestFix({ name, version, setting }: EngineRelease): string {
  return `Check the version, install ${name} ${version} before Slipway runs, or set ${setting} to a mirror that has it.`;
}

/** Through the proxy that `https_proxy` names, if any. */
async function fetchReleaseFile(release: EngineRelease, file: string, signal: AbortSignal): Promise<Outcome<Buffer>> {
  const url = new URL(`${release.folder}/${file}`);
  const fail = (why: string, isTransient: boolean, fix = suggestFix(release)) =>
    failed({
      // Not the whole URL, which may hold a mirror's password.
      summary: `${file} could not be downloaded from ${url.host}: ${why}.`,
      class: isTransient ? "transient" : "permanent",
      fix,
    });
  const login = url.username && Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64");
  const headers: Record<string, string> = login ? { authorization: `Basic ${login}` } : {};
  try {
    const fetch = createFetch(process.env, { directToLoopback: true });
    const { status, body, url: source } = await fetch(url.origin + url.pathname + url.search, { headers, signal });
    const isDowngraded = url.protocol === "https:" && !source.startsWith("https:");
    if (status !== 200 || isDowngraded) await body?.cancel();
    if (status !== 200) return fail(`HTTP ${status}`, status >= 500 || status === 408 || status === 429);
    if (isDowngraded) return fail("it redirects to an address without TLS", false);
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
      if ((size += chunk.length) > MAX_BYTES) return fail("it is larger than any release", false);
      chunks.push(chunk);
    }
    return succeeded(Buffer.concat(chunks));
  } catch (error) {
    const [finding] = error instanceof Problem ? error.findings : [];
    if (finding) return fail(finding.what.replace(/\.$/, ""), false, finding.fix);
    return fail(error instanceof Error ? error.message : String(error), true);
  }
}
