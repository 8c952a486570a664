import { registerSecretData } from "../../kube/changes.ts";
import { permanentError } from "../../kube/errors.ts";
import { fieldAt, isJsonMap, textAt, type JsonMap } from "../../kube/json.ts";
import { parseManifests } from "../../kube/manifests.ts";
import type { KubeObject } from "../../kube/object.ts";
import { parseYamlDocuments } from "../../kube/yaml.ts";
import { canonical } from "../../lib/digest.ts";
import { Problem } from "../../model/problem.ts";
import type { Secrets } from "../../model/secrets.ts";

const IN_CRDS = /^[^/]+(?:\/charts\/[^/]+)*\/crds\//;

/** One object that a chart rendered. */
export interface RenderedObject {
  object: KubeObject;
  /** The template, as `CHART/templates/FILE`. */
  source: string;
  /** Its kind, its template and its index among those. This is the same in two renders, even if its name is not. */
  templateKey: string;
}

export interface RenderedChart {
  objects: RenderedObject[];
  /** Without tests, which only `helm test` runs. */
  hooks: RenderedObject[];
  /** From the folder `crds/`. */
  crds: RenderedObject[];
  /** The text of the objects and hooks, by template. */
  texts: Map<string, string>;
}

/** The parts of a release, as Helm stores and prints it, that hold its objects. */
export interface ReleaseManifests {
  manifest?: string;
  hooks?: { path: string; manifest: string; kind: string; name: string; last_run?: { phase?: string } }[] | null;
}

export const EMPTY_RENDER: RenderedChart = { objects: [], hooks: [], crds: [], texts: new Map() };

export function joinManifests({ manifest = "", hooks }: ReleaseManifests): string {
  return [manifest, ...(hooks ?? []).map((hook) => `---\n# Source: ${hook.path}\n${hook.manifest}`)].join("\n");
}

/** Parses the output of `helm template`, and registers the values of its Secrets for redaction. */
export function parseRenderedChart(output: string, secrets: Secrets): RenderedChart {
  const rendering: RenderedChart = { objects: [], hooks: [], crds: [], texts: new Map() };
  const counts = new Map<string, number>();
  for (const part of output.split(/^---\n(?=# Source: )/m)) {
    const source = /^# Source: (.*)/.exec(part)?.[1] ?? "chart";
    for (const object of parseObjects(source, part)) {
      registerSecretData(object, secrets);
      const events = hookEventsOf(object);
      if (events.length > 0 && events.every((event) => event.startsWith("test"))) continue;
      const kindInTemplate = `${object.kind} in ${source.replace(/^[^/]+\/(?:templates\/)?/, "")}`;
      const count = (counts.get(kindInTemplate) ?? 0) + 1;
      counts.set(kindInTemplate, count);
      const list = IN_CRDS.test(source) ? "crds" : events.length > 0 ? "hooks" : "objects";
      rendering[list].push({ object, source, templateKey: count > 1 ? `${kindInTemplate} #${count}` : kindInTemplate });
    }
    if (part.startsWith("# Source: ") && !IN_CRDS.test(source)) {
      rendering.texts.set(source, `${rendering.texts.get(source) ?? ""}---\n${part.trimEnd()}\n`);
    }
  }
  return rendering;
}

/** The events on which a hook runs. An ordinary object has none. */
export function hookEventsOf(object: JsonMap): string[] {
  const annotations = fieldAt(object, "metadata.annotations");
  const events = isJsonMap(annotations) ? annotations["helm.sh/hook"] : undefined;
  return typeof events === "string" ? events.split(",").map((event) => event.trim().toLowerCase()) : [];
}

function parseObjects(source: string, text: string): KubeObject[] {
  try {
    // Only a hook may use `generateName` in place of a name.
    const [only] = text.includes("generateName") ? parseYamlDocuments(source, text).documents : [];
    const prefix =
      isJsonMap(only?.data) && hookEventsOf(only.data).length > 0 && textAt(only.data, "metadata.generateName");
    const hook = only?.data as KubeObject;
    const named = prefix ? canonical({ ...hook, metadata: { ...hook.metadata, name: `${prefix}*` } }) : text;
    return parseManifests(source, named).map(({ object }) => object);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const reasons = error.findings.map(({ what }) => what).join(" ");
    throw permanentError(
      `${source} renders something that cannot be installed. ${reasons}`,
      "Check it, and the values that it uses.",
    );
  }
}
