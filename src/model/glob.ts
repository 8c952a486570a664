import picomatch from "picomatch";
import { linearMatcher, timedMatcher } from "../lib/bounded-regex.ts";
import { Problem } from "./problem.ts";

/** With no more wildcards and braces than this, and no repetition, backtracking stays short on any path. */
const FEW_WILDCARDS = 3;
/** What picomatch adds against `.`, `..` and an empty name. RE2 has no lookahead, and without these matches a little more. */
const NAME_LOOKAHEADS = [
  String.raw`(?!(?:^|\/)\.{1,2}(?:\/|$))`,
  String.raw`(?!\.{1,2}(?:\/|$))`,
  String.raw`(?!\.{0,1}(?:\/|$))`,
  "(?=.)",
];

/** Matches as picomatch does with `dot`, in bounded time. Throws a `Problem` for what RE2 lacks, if it takes too long. */
export function compileGlob(glob: string): (path: string) => boolean {
  if (!/[(+]/.test(glob) && (glob.match(/\*+|\{/g) ?? []).length <= FEW_WILDCARDS)
    return picomatch(glob, { dot: true });
  const regExp = picomatch.makeRe(glob, { dot: true });
  const source = NAME_LOOKAHEADS.reduce((text, lookahead) => text.replaceAll(lookahead, ""), regExp.source);
  const [linear, timed] = [linearMatcher(source), timedMatcher(regExp)];
  // Backtracking is worst on a path that does not match, and RE2 rules those out.
  const matches = linear ? (path: string) => linear(path) && (timed(path) ?? true) : timed;
  return (path) => {
    const found = path === glob || matches(path);
    if (found !== undefined) return found;
    throw new Problem({
      what: `The glob ${JSON.stringify(glob)} takes too long to match against ${path}.`,
      fix: "Write it with fewer wildcards and repetitions.",
    });
  };
}
