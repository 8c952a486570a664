import compare from "semver/functions/compare.js";
import satisfies from "semver/functions/satisfies.js";
import valid from "semver/functions/valid.js";
import validRange from "semver/ranges/valid.js";
import { linearMatcher } from "../../lib/bounded-regex.ts";
import { Problem } from "../../model/problem.ts";

/** What one place asks of the engine's version. */
export interface VersionRule {
  /** As it is written there. */
  text: string;
  /** The place, for an error message. */
  source: string;
  /** The one version that it allows, which can be downloaded. */
  exact?: string;
  /** The least that it allows, where it says so. */
  lowest?: string;
  allows(version: string): boolean;
}

const EXACT = /^v?(\d+\.\d+\.\d+(?:-[\w.]+)?)$/;
const TERM = /^(=|!=|>=?|<=?|~>)?\s*v?(\d+(?:\.\d+){0,2})(-[\w.]+)?$/;
/** The words of tfenv, tenv, asdf and mise that rule no version out. Slipway looks up no list of releases. */
const OPEN = /^(?:latest(?:-stable|-pre|-allowed)?|system)$/;
/** Anything longer is no version, and may be the content of a file that a link leads to. */
const MAX_QUOTED = 40;

export function exactRule(version: string, source: string): VersionRule {
  const exact = version.replace(/^v/, "");
  return { text: version, source, exact, lowest: exact, allows: (found) => found === exact };
}

/**
 * A constraint as the engines read it, which is not as npm does: `1.5` is 1.5.0 alone, `> 1.5` allows 1.5.1, and
 * `~> 1.5` allows 1.6. They compare a pre-release as its release. Nothing when the text is no constraint.
 */
export function parseConstraint(text: string, source: string): VersionRule | undefined {
  const terms = text.split(",").map((term) => {
    const [, operator = "=", numbers = "", suffix = ""] = TERM.exec(term.trim()) ?? [];
    const parts = numbers.split(".").map(Number);
    return { operator, parts, bound: numbers && valid([...parts, 0, 0].slice(0, 3).join(".") + suffix) };
  });
  if (!terms.every((term): term is typeof term & { bound: string } => Boolean(term.bound))) return undefined;
  const allows = (version: string) => {
    const release = valid(version.replace(/[-+].*/, ""));
    return terms.every(({ operator, parts, bound }) => {
      if (!release) return false;
      const order = compare(release, bound);
      if (operator === "!=") return order !== 0;
      if (operator !== "~>") return operator.includes(order < 0 ? "<" : order > 0 ? ">" : "=");
      return order >= 0 && parts.slice(0, -1).every((part, index) => String(part) === release.split(".")[index]);
    });
  };
  const boundsOf = (...operators: string[]) =>
    terms.filter(({ operator }) => operators.includes(operator)).map(({ bound }) => bound);
  return { text, source, exact: boundsOf("=")[0], lowest: boundsOf("=", ">=", "~>").sort(compare).at(-1), allows };
}

/** What a version file asks for. `required` is the root's own. Nothing when it leaves the choice open. */
export function parseVersionRequest(text: string, source: string, required: VersionRule[]): VersionRule | undefined {
  if (OPEN.test(text)) return undefined;
  if (EXACT.test(text)) return exactRule(text, source);
  if (text === "min-required") return findMinRequired(source, required);
  const pattern = /^(?:latest|min):(.+)/.exec(text)?.[1];
  const range = text.replace(/^prefix:/, "");
  const rule = pattern ? parsePattern(pattern) : /^[~<>=!]/.test(text) && parseConstraint(text, source);
  if (rule) return { ...rule, text, source };
  if (!pattern && /^[v\d~<>=^]/.test(range) && validRange(range))
    return { text, source, allows: (version) => satisfies(version, range) };
  throw new Problem({
    at: { file: source },
    what: `${source} asks for the engine's version as "${text.length > MAX_QUOTED ? "…" : text}", which Slipway cannot turn into a release.`,
    fix: "Write a version there, or name the release in the spec, as in `terraform: { binary: tofu, version: 1.11.5 }`.",
  });
}

/** tfenv gives it to `grep`, where `\+` repeats, and tenv to Go, where `+` does. Neither escape means much otherwise. */
function parsePattern(pattern: string): Pick<VersionRule, "allows"> | undefined {
  const matches = linearMatcher(pattern.replace(/\\([+?(){}|])/g, "$1"));
  const takesPreReleases = /(?<!\\)[a-z]/i.test(pattern.replaceAll("[:digit:]", ""));
  return matches && { allows: (version) => matches(version) && (takesPreReleases || !version.includes("-")) };
}

function findMinRequired(source: string, required: VersionRule[]): VersionRule | undefined {
  if (required.length === 0) return undefined;
  const lowest = required
    .flatMap((rule) => rule.lowest ?? [])
    .sort(compare)
    .at(-1);
  if (lowest && required.every((rule) => rule.allows(lowest))) return exactRule(lowest, source);
  throw new Problem({
    at: { file: source },
    what: `${source} says min-required, but \`required_version\` does not name the lowest version that it allows.`,
    fix: "Give `required_version` a lower bound such as `>= 1.5.7`, or write the version in the file.",
  });
}
