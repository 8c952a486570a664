import { createContext, Script, type Context } from "node:vm";
import { RE2JS } from "re2js";
import { unlessThrown } from "./unless-thrown.ts";

/* JavaScript's own matcher backtracks, so a pattern that a user wrote could take it years on one long name. */

/** Nothing when the time ran out. */
export type BoundedMatcher = (text: string) => boolean | undefined;

const TIME_LIMIT_MS = 1000;
let sandbox: { script: Script; context: Context } | undefined;

/** For RE2's syntax, which is Go's. It takes time in proportion to the text. Nothing if RE2 refuses the pattern. */
export function linearMatcher(source: string): ((text: string) => boolean) | undefined {
  const compiled = unlessThrown(() => RE2JS.compile(source));
  return compiled && ((text) => compiled.test(text));
}

/** For what RE2 lacks: lookarounds and backreferences. Once the time has run out, it does not try again. */
export function timedMatcher(regExp: RegExp): BoundedMatcher {
  let hasRunOut = false;
  return (text) => {
    if (hasRunOut) return undefined;
    const { script, context } = (sandbox ??= { script: new Script("regExp.test(text)"), context: createContext() });
    const found = unlessThrown(
      () => script.runInContext(Object.assign(context, { regExp, text }), { timeout: TIME_LIMIT_MS }) as boolean,
    );
    hasRunOut = found === undefined;
    return found;
  };
}

/** For JavaScript's syntax, and a few texts. RE2 takes over where backtracking would not end. */
export function javaScriptMatcher(regExp: RegExp): BoundedMatcher {
  const timed = timedMatcher(regExp);
  const flags = regExp.multiline ? "(?m)" : "";
  return (text) => timed(text) ?? linearMatcher(flags + RE2JS.translateRegExp(regExp.source))?.(text);
}
