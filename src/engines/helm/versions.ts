import semver from "semver";
import { permanentError } from "../../kube/errors.ts";

/** A single version, not a range. This is the only way to ask for a pre-release. */
export function isExactVersion(constraint: string | undefined): constraint is string {
  return constraint !== undefined && semver.valid(constraint) !== null;
}

/** Whether a version satisfies `constraint`: an exact version, a range in Helm's syntax, or `latest`. */
export function allowsVersion(constraint: string | undefined, version: string): boolean {
  const parsed = semver.parse(version) ?? (/^v?\d+(?:\.\d+)?$/.test(version) ? semver.coerce(version) : null);
  if (!parsed) return version === constraint;
  if (isExactVersion(constraint)) return semver.eq(constraint, parsed);
  if (parsed.prerelease.length > 0) return false;
  return parseConstraint(constraint).some(
    ({ range, excluded }) => semver.satisfies(parsed, range) && !excluded.some((one) => semver.satisfies(parsed, one)),
  );
}

/** A repository's index is not reliably sorted. */
export function newestAllowed(constraint: string | undefined, versions: string[]): string | undefined {
  return sortNewestFirst(versions.filter((version) => allowsVersion(constraint, version)))[0];
}

export function sortNewestFirst(versions: string[]): string[] {
  const parsed = (version: string) => semver.parse(version) ?? semver.coerce(version) ?? "0.0.0";
  return versions.toSorted((a, b) => semver.rcompare(parsed(a), parsed(b)));
}

/** The range for Helm to resolve by itself. It would pick a pre-release if the range named one. */
export function toStableRange(constraint: string | undefined): string {
  const bare = (range: string) => range.replace(/(\d+\.\d+\.\d+)-\S+/g, "$1");
  return parseConstraint(constraint)
    .map(({ range, excluded }) =>
      [bare(range === "*" ? ">=0.0.0" : range), ...excluded.map((one) => `!=${one}`)].join(" "),
    )
    .join(" || ");
}

/** Helm's syntax is npm's, with commas and `!=` as well. */
function parseConstraint(constraint = "latest"): { range: string; excluded: string[] }[] {
  const EXCLUDED = /!=\s*([^\s,]+)/g;
  return (constraint === "latest" ? "*" : constraint).split("||").map((text) => {
    const range = semver.validRange(text.replace(EXCLUDED, "").replaceAll(",", " "));
    if (range === null) {
      throw permanentError(
        `"${constraint}" is not a chart version.`,
        'Write a version (1.2.3), a range ("^1.2"), or latest.',
      );
    }
    return { range, excluded: [...text.matchAll(EXCLUDED)].map(([, one = ""]) => one) };
  });
}
