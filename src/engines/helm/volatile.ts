import { comparableFields } from "../../kube/changes.ts";
import { objectAddress, qualifiedKind } from "../../kube/object.ts";
import type { Secrets } from "../../model/secrets.ts";
import type { Value } from "../../model/value.ts";
import { listUnknownPaths, markVolatile } from "./compare.ts";
import type { LocatedObject } from "./locate.ts";
import type { RenderPair } from "./render.ts";
import type { RenderedObject } from "./rendered-objects.ts";
import type { HelmStage } from "./stage.ts";

/** An object that the release is to have. */
export interface DesiredObject extends LocatedObject {
  /** Values that differ on every render are unknown. */
  fields: Value;
  /** Its name differs on every render, or only an upgrade renders it. */
  inOneRenderOnly: boolean;
}

const nameOf = ({ object }: RenderedObject) =>
  `${qualifiedKind(object)}/${object.metadata.namespace}/${object.metadata.name}`;

/**
 * Pairs each object with its counterpart in the second render, by name or else by `templateKey`, and marks what differs
 * between them as unknown.
 */
export function compareRenders<T extends RenderedObject>(objects: T[], second: RenderedObject[], secrets: Secrets) {
  const names = new Set(objects.map(nameOf));
  const byName = new Map(second.map((rendered) => [nameOf(rendered), rendered]));
  const byTemplateKey = new Map(
    second.filter((rendered) => !names.has(nameOf(rendered))).map((rendered) => [rendered.templateKey, rendered]),
  );
  const fields = ({ object }: RenderedObject) => comparableFields(object, object, secrets);
  return objects.map((rendered) => {
    const sameName = byName.get(nameOf(rendered));
    const counterpart = sameName ?? byTemplateKey.get(rendered.templateKey);
    const renamed = !sameName && counterpart !== undefined;
    return {
      ...rendered,
      fields: markVolatile(fields(rendered), fields(counterpart ?? rendered)),
      inOneRenderOnly: !sameName,
      renamed,
    };
  });
}

/** An object whose name differs on every render is addressed by its template. */
export function toDesiredObjects(
  located: LocatedObject[],
  second: RenderedObject[],
  secrets: Secrets,
): DesiredObject[] {
  return compareRenders(located, second, secrets).map(({ renamed, ...one }) =>
    renamed ? { ...one, live: undefined, address: objectAddress({ ...one.ref, name: `(${one.templateKey})` }) } : one,
  );
}

export function listVolatilePaths(desired: DesiredObject[], renders: RenderPair, { context }: HelmStage): string[] {
  const hooks = compareRenders(renders.desired.hooks, renders.second.hooks, context.secrets);
  return [
    ...desired.flatMap(({ address, fields, inOneRenderOnly }) =>
      inOneRenderOnly ? [address] : listUnknownPaths(fields, [address]),
    ),
    ...hooks.flatMap(({ templateKey, fields }) => listUnknownPaths(fields, [templateKey])),
  ];
}
