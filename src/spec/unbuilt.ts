import type { Finding } from "../model/problem.ts";
import type { Document } from "./document.ts";

/** Keys that the schemas know but nothing acts on yet. They are refused, never ignored. */
export const UNBUILT: { in: "spec" | "policy"; at: string; except?: string }[] = [
  { in: "spec", at: "stages.*.helm" },
  { in: "spec", at: "stages.*.manifests" },
  { in: "spec", at: "stages.*.script" },
  { in: "spec", at: "stages.*.ready" },
  { in: "spec", at: "kubeconfig" },
  { in: "spec", at: "stages.*.terraform.varsFrom" },
  { in: "spec", at: "state", except: "present" },
  { in: "spec", at: "stages.*.state", except: "present" },
  { in: "spec", at: "renamedFrom" },
  { in: "spec", at: "stages.*.terraform.rollout" },
  { in: "spec", at: "stages.*.terraform.recreateGone" },
  { in: "policy", at: "rules.*.environment" },
  { in: "policy", at: "rules.*.planEnvironment" },
];

export function refuseUnbuilt(kind: "spec" | "policy", document: Document): Finding[] {
  return UNBUILT.filter((row) => row.in === kind).flatMap(({ at, except }) =>
    document
      .select(at)
      .filter(({ value }) => value !== except)
      .map(({ path }) => {
        const key = `"${path.at(-1)}"${except ? ` other than "${except}"` : ""}`;
        return document.finding(path, `This version of Slipway does not support ${key}.`, "Remove the key.");
      }),
  );
}
