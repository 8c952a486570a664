import { learnSecrets } from "../../kube/changes.ts";
import { readManifests } from "../../kube/manifests.ts";
import { dig, isJson, textAt, type Json, type KubeObject } from "../../kube/object.ts";
import { readDocuments } from "../../kube/yaml.ts";
import { canonical } from "../../lib/digest.ts";
import { Problem } from "../../model/problem.ts";
import type { Secrets } from "../../model/secrets.ts";
import { mistake } from "./cli.ts";

const IN_CRDS = /^[^/]+(?:\/charts\/[^/]+)*\/crds\//;

/** One object that a chart rendered. */
export interface Piece {
  object: KubeObject;
  /** The template, as `CHART/templates/FILE`. */
  source: string;
  /** Its template, its kind, and its place among those: the same in two renders, even where its name is not. */
  slot: string;
}

export interface Rendering {
  objects: Piece[];
  /** Without tests, which only `helm test` runs. */
  hooks: Piece[];
  /** From the folder `crds/`. */
  crds: Piece[];
  /** The text of the objects and hooks, by template. */
  texts: Map<string, string>;
}

/** The parts of a release, as Helm stores and prints it, that hold its objects. */
export interface Manifested {
  manifest?: string;
  hooks?: { path: string; manifest: string; kind: string; name: string; last_run?: { phase?: string } }[] | null;
}

export const NOTHING: Rendering = { objects: [], hooks: [], crds: [], texts: new Map() };

export function textOf({ manifest = "", hooks }: Manifested): string {
  return [manifest, ...(hooks ?? []).map((hook) => `---\n# Source: ${hook.path}\n${hook.manifest}`)].join("\n");
}

/** Reads what `helm template` prints, and adds the values of its Secrets. */
export function readRendering(output: string, secrets: Secrets): Rendering {
  const rendering: Rendering = { objects: [], hooks: [], crds: [], texts: new Map() };
  const counts = new Map<string, number>();
  for (const part of output.split(/^---\n(?=# Source: )/m)) {
    const source = /^# Source: (.*)/.exec(part)?.[1] ?? "chart";
    for (const object of objectsIn(source, part)) {
      learnSecrets(object, secrets);
      const events = eventsOf(object);
      if (events.length > 0 && events.every((event) => event.startsWith("test"))) continue;
      const family = `${object.kind} in ${source.replace(/^[^/]+\/(?:templates\/)?/, "")}`;
      const count = (counts.get(family) ?? 0) + 1;
      counts.set(family, count);
      const list = IN_CRDS.test(source) ? "crds" : events.length > 0 ? "hooks" : "objects";
      rendering[list].push({ object, source, slot: count > 1 ? `${family} #${count}` : family });
    }
    if (part.startsWith("# Source: ") && !IN_CRDS.test(source)) {
      rendering.texts.set(source, `${rendering.texts.get(source) ?? ""}---\n${part.trimEnd()}\n`);
    }
  }
  return rendering;
}

/** When a hook runs. An ordinary object has none. */
export function eventsOf(object: Json): string[] {
  const annotations = dig(object, "metadata.annotations");
  const events = isJson(annotations) ? annotations["helm.sh/hook"] : undefined;
  return typeof events === "string" ? events.split(",").map((event) => event.trim().toLowerCase()) : [];
}

function objectsIn(source: string, text: string): KubeObject[] {
  try {
    // Only a hook may leave its name to the server.
    const [only] = text.includes("generateName") ? readDocuments(source, text).documents : [];
    const prefix = isJson(only?.data) && eventsOf(only.data).length > 0 && textAt(only.data, "metadata.generateName");
    const hook = only?.data as KubeObject;
    const named = prefix ? canonical({ ...hook, metadata: { ...hook.metadata, name: `${prefix}*` } }) : text;
    return readManifests(source, named).map(({ object }) => object);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const faults = error.findings.map(({ what }) => what).join(" ");
    throw mistake(
      `${source} renders something that cannot be installed. ${faults}`,
      "Check it, and the values that it uses.",
    );
  }
}
