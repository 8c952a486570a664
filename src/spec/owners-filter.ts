import { linearMatcher, timedMatcher } from "../lib/bounded-regex.ts";
import { unlessThrown } from "../lib/unless-thrown.ts";
import { Problem } from "../model/problem.ts";
import { quote } from "./suggest.ts";

/**
 * A filter of an OWNERS file is a Go regular expression, as in Prow. JavaScript's lookarounds and backreferences are
 * taken too, under a time limit. Nothing if it is neither.
 */
export function compileFilter(file: string, source: string): ((path: string) => boolean) | undefined {
  const linear = linearMatcher(source);
  if (linear) return linear;
  const regExp = unlessThrown(() => toRegExp(source));
  if (!regExp) return undefined;
  const timed = timedMatcher(regExp);
  return (path) => {
    const found = timed(path);
    if (found !== undefined) return found;
    const what = `The filter ${quote(source)} takes too long to match against ${path}.`;
    throw new Problem({
      at: { file },
      what,
      fix: "Write it without lookarounds and backreferences, as Prow needs it.",
    });
  };
}

const POSIX_CLASSES: Record<string, string> = {
  alnum: "A-Za-z0-9",
  alpha: "A-Za-z",
  digit: "0-9",
  lower: "a-z",
  upper: "A-Z",
  space: "\\s",
  word: "\\w",
  xdigit: "0-9A-Fa-f",
};
const GO_SYNTAX: Record<string, string> = { "\\A": "^", "\\z": "$", "(?P<": "(?<" };

/** Translates the parts of Go's syntax that JavaScript would reject or misread. */
function toRegExp(source: string): RegExp {
  const [lead = "", flags = ""] = /^\(\?([ims]+)\)/.exec(source) ?? [];
  const body = source
    .slice(lead.length)
    .replace(/\\Q(.*?)(?:\\E|$)|\[:(\w+):\]|\\.|\(\?P</g, (token, literal?: string, named?: string) => {
      if (literal !== undefined) return literal.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
      return (named ? POSIX_CLASSES[named] : GO_SYNTAX[token]) ?? token;
    });
  return new RegExp(body, body.includes("\\p{") ? `${flags}u` : flags);
}
