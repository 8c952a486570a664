/* A spec with `preview` is a template. Each pull request that asks gets a cluster of its own from it: its preview. */

export const DEFAULT_MAX_PREVIEWS = 5;

/** What makes a cluster a preview. */
export interface PreviewOf {
  template: string;
  pull: number;
  ttlMs: number;
}

/** `/preview`. It lasts until the preview is to be torn down. */
export interface PreviewRequest {
  template: string;
  by: string;
  at: number;
}

/** What a preview's plan was made for. `base` is the commit that the pull request was merged into for it. */
export interface PlannedPreview extends PreviewOf {
  requestedAt: number;
  base: string;
}

export type TeardownCause = "cancelled" | "closed" | "merged" | "expired";

/** By stage, for each that an apply has begun: the addresses that the journal shows it to have created, and not deleted since. */
export type CreatedObjects = Record<string, string[]>;

/** In the record of a preview, from its first approval until it is torn down. */
export interface PreviewRecord extends PreviewOf {
  /** Of the `/preview` that it belongs to. */
  requestedAt: number;
  spec: string;
  /** Its last apply, or until there is one, its first approval. `ttlMs` counts from here. */
  renewedAt: number;
  /** The approved commits that were applied last. Its branch keeps them, and its teardown runs them. */
  code?: { base: string; head: string };
  created: CreatedObjects;
  teardown?: TeardownCause;
}

/** Its name is `STAGE.OUTPUT`. A sensitive one has no value. */
export interface PreviewOutput {
  name: string;
  value?: string;
}

/** What an outcome says of a preview: why it is torn down, or once it has converged, the rest. */
export interface PreviewOutcome {
  teardown?: TeardownCause;
  expiresAt?: number;
  outputs?: PreviewOutput[];
}

export function previewName(template: string, pull: number): string {
  return `${template}-pr-${pull}`;
}

/** Only a tree tells whether `template` is one. */
export function parsePreviewName(name: string): Omit<PreviewOf, "ttlMs"> | undefined {
  const [, template, pull] = /^(.+)-pr-([1-9]\d{0,8})$/.exec(name) ?? [];
  return template === undefined ? undefined : { template, pull: Number(pull) };
}

export function createdIn(created: CreatedObjects | undefined, stage: string): string[] | undefined {
  return created && Object.hasOwn(created, stage) ? created[stage] : undefined;
}

export function expiryOf({ renewedAt, ttlMs }: PreviewRecord): number {
  return renewedAt + ttlMs;
}

/** Whether the `/preview` that a plan or a preview belongs to still stands. A later one is for another cluster of that name. */
export function isRequested(
  { previews = [] }: { previews?: PreviewRequest[] },
  { template, requestedAt }: Pick<PlannedPreview, "template" | "requestedAt">,
): boolean {
  return previews.some((request) => request.template === template && request.at === requestedAt);
}
