import semver from "semver";
import { mistake } from "./cli.ts";

/** One version, as written. Only so can a pre-release be asked for. */
export function isExact(wanted: string | undefined): wanted is string {
  return wanted !== undefined && semver.valid(wanted) !== null;
}

/** Whether a version is one that `wanted` allows: an exact version, a range in Helm's syntax, or `latest`. */
export function allows(wanted: string | undefined, version: string): boolean {
  const parsed = semver.parse(version) ?? (/^v?\d+(?:\.\d+)?$/.test(version) ? semver.coerce(version) : null);
  if (!parsed) return version === wanted;
  if (isExact(wanted)) return semver.eq(wanted, parsed);
  if (parsed.prerelease.length > 0) return false;
  return alternativesOf(wanted).some(
    ({ range, but }) => semver.satisfies(parsed, range) && !but.some((one) => semver.satisfies(parsed, one)),
  );
}

/** The order of a repository's list means nothing. */
export function newest(wanted: string | undefined, versions: string[]): string | undefined {
  return newestFirst(versions.filter((version) => allows(wanted, version)))[0];
}

export function newestFirst(versions: string[]): string[] {
  const parsed = (version: string) => semver.parse(version) ?? semver.coerce(version) ?? "0.0.0";
  return versions.toSorted((a, b) => semver.rcompare(parsed(a), parsed(b)));
}

/** The range for Helm to resolve by itself. It would pick a pre-release if the range named one. */
export function stableRange(wanted: string | undefined): string {
  const bare = (range: string) => range.replace(/(\d+\.\d+\.\d+)-\S+/g, "$1");
  return alternativesOf(wanted)
    .map(({ range, but }) => [bare(range === "*" ? ">=0.0.0" : range), ...but.map((one) => `!=${one}`)].join(" "))
    .join(" || ");
}

/** Helm's syntax is npm's, with commas and `!=` as well. */
function alternativesOf(wanted = "latest"): { range: string; but: string[] }[] {
  const EXCLUDED = /!=\s*([^\s,]+)/g;
  return (wanted === "latest" ? "*" : wanted).split("||").map((text) => {
    const range = semver.validRange(text.replace(EXCLUDED, "").replaceAll(",", " "));
    if (range === null) {
      throw mistake(`"${wanted}" is not a chart version.`, 'Write a version (1.2.3), a range ("^1.2"), or latest.');
    }
    return { range, but: [...text.matchAll(EXCLUDED)].map(([, one = ""]) => one) };
  });
}
