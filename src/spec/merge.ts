import { isMapping, YamlDocument, type KeyPath, type YamlMapping, type YamlValue } from "./document.ts";

/** Where a value of a merged document is written: in the base, in the file that extends it, or in both. */
interface Places {
  base?: KeyPath;
  own?: KeyPath;
}

interface Merged extends Places {
  data: YamlValue;
  /** Only where both files give a part. */
  parts?: Map<string | number, Merged>;
}

type Written = { data: YamlValue; path: KeyPath };

/** Lays a file over its base: mappings merge, stages merge by name, and all else is replaced. */
export function mergeDocuments(base: YamlDocument, own: YamlDocument): YamlDocument {
  const root = merge({ data: base.data, path: [] }, { data: own.data ?? {}, path: [] });
  return new YamlDocument(own.file, root.data, (path) => {
    let [at, depth] = [root, 0];
    for (let part; (part = at.parts?.get(path[depth] ?? -1)); depth++) at = part;
    const rest = path.slice(depth);
    return at.own ? own.locate([...at.own, ...rest]) : base.locate([...(at.base ?? []), ...rest]);
  });
}

function merge(base: Written | undefined, own: Written | undefined): Merged {
  if (!own) return { data: base?.data ?? null, base: base?.path };
  const replaced = { data: own.data, own: own.path };
  if (!base) return replaced;
  const isVariable = own.path.length > 4;
  if (own.path.join() === "stages" && Array.isArray(base.data)) {
    const stages = own.data ?? [];
    return Array.isArray(stages) ? mergeStages(base.data, stages) : replaced;
  }
  // One check may stand in place of the list.
  if (!isMapping(base.data) || (own.path[2] === "ready" && !isVariable)) return replaced;
  if (own.data === null && !isVariable) return merge(base, undefined);
  if (!isMapping(own.data)) return replaced;

  const [inherited, given] = [withoutOverruled(base.data, own.data, own.path), own.data];
  const part = (data: YamlMapping, path: KeyPath, key: string) =>
    Object.hasOwn(data, key) ? { data: data[key] ?? null, path: [...path, key] } : undefined;
  const parts = Object.keys({ ...inherited, ...given }).map(
    (key) => [key, merge(part(inherited, base.path, key), part(given, own.path, key))] as const,
  );
  const data = Object.fromEntries(parts.map(([key, { data }]) => [key, data]));
  return { data, own: own.path, parts: new Map(parts) };
}

/** The base's order holds. A new stage goes before the next inherited one that its file lists, or else last. */
function mergeStages(base: YamlValue[], own: YamlValue[]): Merged {
  const nameOf = (stage: YamlValue) => (isMapping(stage) && typeof stage.name === "string" ? stage.name : undefined);
  const stages: { base?: Written; own?: Written }[] = base.map((data, index) => ({
    base: { data, path: ["stages", index] },
  }));
  let added: typeof stages = [];
  for (const [index, data] of own.entries()) {
    const [name, written] = [nameOf(data), { data, path: ["stages", index] }];
    const same = name && stages.find((stage) => !stage.own && stage.base && nameOf(stage.base.data) === name);
    if (!same) {
      added.push({ own: written });
      continue;
    }
    same.own = written;
    stages.splice(stages.indexOf(same), 0, ...added);
    added = [];
  }
  const parts = [...stages, ...added].map((stage) => merge(stage.base, stage.own));
  return { data: parts.map(({ data }) => data), own: ["stages"], parts: new Map(parts.entries()) };
}

/** Where two keys exclude each other, the base's gives way. An engine does not: that is likelier a clash of names. */
function withoutOverruled(base: YamlMapping, own: YamlMapping, path: KeyPath): YamlMapping {
  const without = (data: YamlMapping, keys: string[]) =>
    Object.fromEntries(Object.entries(data).filter(([key]) => !keys.includes(key)));
  if (path.join() === "kubeconfig") return Object.keys(own).length > 0 ? {} : base;
  if (path.length !== 3) return base;
  if (path[2] === "manifests") return "path" in own || "render" in own ? without(base, ["path", "render"]) : base;
  const kept = { ...base };
  for (const [key, rival] of Object.entries({ vars: own.varsFrom, varsFrom: own.vars })) {
    const inherited = kept[key];
    if (isMapping(inherited) && isMapping(rival)) kept[key] = without(inherited, Object.keys(rival));
  }
  return kept;
}
