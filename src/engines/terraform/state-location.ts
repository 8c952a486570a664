import { realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { digestOf, type Digest } from "../../lib/digest.ts";
import type { Diagnostic } from "../../model/diagnostic.ts";
import { localStatePath, locateRemoteState, type BackendConfig } from "../../model/state-address.ts";

/** A backend as `init` recorded it, with what else decides where its state lies. */
export interface ResolvedBackend extends BackendConfig {
  /** The checkout, and the Terraform root in it. */
  root: string;
  dir: string;
}

/** It holds no credential and no path of the checkout. Nothing when the backend's settings do not locate the state. */
export function digestStateLocation(backend: ResolvedBackend): Digest | undefined {
  const location = backend.type === "local" ? ["local", locateLocalState(backend).shown] : locateRemoteState(backend);
  return location && digestOf(location);
}

/** An error when the state is a file in the checkout, where a disposable checkout would lose it. */
export function checkStateOutlivesCheckout(backend: ResolvedBackend, spec: string): Diagnostic | undefined {
  const state = backend.type === "local" ? locateLocalState(backend) : undefined;
  if (!state?.isLostWithCheckout) return undefined;
  return {
    summary: `The state would be kept in ${state.shown}, which is lost with the runner.`,
    detail: "The next run would find no state, and create everything a second time.",
    at: { file: spec },
    class: "permanent",
    fix: "Give the root a backend that outlives the runner, such as s3 or gcs. Move existing state there with `init -migrate-state`.",
  };
}

function locateLocalState(backend: ResolvedBackend): { shown: string; isLostWithCheckout: boolean } {
  const given = localStatePath(backend);
  const written = resolve(backend.dir, given);
  const real = resolveSymlinks(written);
  const fromRoot = relative(backend.root, real);
  const isInside = fromRoot.split(sep)[0] !== ".." && !isAbsolute(fromRoot);
  const isLostWithCheckout = isInside || (!isAbsolute(given) && real === written);
  return { shown: isLostWithCheckout ? fromRoot.replaceAll(sep, "/") : real, isLostWithCheckout };
}

/** The file, and its folders, may not exist yet. */
function resolveSymlinks(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(resolveSymlinks(dirname(path)), basename(path));
  }
}
