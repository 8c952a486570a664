import { memoizeAsyncFunction } from "../lib/memoize.ts";
import { succeeded } from "../model/diagnostic.ts";
import type { Engine } from "../model/engine.ts";

type MayBeSync<T> = {
  [Name in keyof T]: T[Name] extends (...args: infer Args) => Promise<infer Result>
    ? (...args: Args) => Result | Promise<Result>
    : never;
};

/** What an engine for Kubernetes does. One with no tool of its own has nothing to initialise or unlock. */
export type LoadedEngine = MayBeSync<
  Required<Pick<Engine, "plan" | "preview" | "planFile" | "apply" | "recoverApply" | "ready" | "rendered">>
> &
  Partial<Pick<Engine, "init" | "unlock">>;

/** An engine with no outputs, whose code is loaded on first use, so that other runs do not pay for it. */
export function lazyEngine(loadEngine: () => Promise<LoadedEngine>): Engine {
  const load = memoizeAsyncFunction(loadEngine);
  return {
    init: async (attempt) => (await load()).init?.(attempt) ?? succeeded(undefined),
    plan: async (request, attempt) => (await load()).plan(request, attempt),
    preview: async (attempt) => (await load()).preview(attempt),
    planFile: async () => (await load()).planFile(),
    apply: async (attempt, onChange) => (await load()).apply(attempt, onChange),
    recoverApply: async () => (await load()).recoverApply(),
    ready: async (attempt, onWaiting) => (await load()).ready(attempt, onWaiting),
    rendered: async () => (await load()).rendered(),
    unlock: async (attempt) => (await load()).unlock?.(attempt) ?? succeeded(undefined),
    outputs: () => Promise.resolve(succeeded({})),
  };
}
