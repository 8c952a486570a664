import { parseDuration } from "../lib/duration.ts";
import type { Finding } from "../model/problem.ts";
import { isMapping, type YamlDocument } from "./document.ts";
import { didYouMean, quote } from "./suggest.ts";

/** Rules that span several keys of one spec. They read the raw data, so they also run when the schema fails. */
export function checkSpec(document: YamlDocument): Finding[] {
  return [
    checkExclusiveKeys,
    checkStageNames,
    checkOutputRefs,
    checkVariables,
    checkTimeouts,
    checkRenamedFrom,
  ].flatMap((check) => check(document));
}

const EXCLUSIVE_KEYS = [
  { at: "stages.*", of: "A stage", keys: ["terraform", "terragrunt", "helm", "manifests", "script"] },
  { at: "stages.*.manifests", of: '"manifests"', keys: ["path", "render"] },
  { at: "stages.*.ready", of: "A check", keys: ["nodes", "http", "command"] },
  { at: "stages.*.ready.*", of: "A check", keys: ["nodes", "http", "command"] },
  { at: "kubeconfig", of: '"kubeconfig"', keys: ["output", "command", "file", "env"] },
];

function checkExclusiveKeys(document: YamlDocument): Finding[] {
  return EXCLUSIVE_KEYS.flatMap(({ at, of, keys }) =>
    document.select(at).flatMap(({ path, value }) => {
      if (!isMapping(value) || (at.endsWith("*") && typeof path.at(-1) !== "number")) return [];
      const given = keys.filter((key) => key in value);
      const mistyped = given.length === 0 && Object.keys(value).some((key) => didYouMean(key, keys));
      if (given.length === 1 || mistyped) return [];
      const fix = given.length > 0 ? `Keep only one of ${given.join(" and ")} here.` : "Add one.";
      return [document.finding(path, `${of} needs exactly one of: ${keys.join(", ")}.`, fix)];
    }),
  );
}

function checkStageNames(document: YamlDocument): Finding[] {
  const seen = new Set<string>();
  return document.texts("stages.*.name").flatMap(({ path, value }) => {
    const repeated = seen.has(value.toLowerCase());
    seen.add(value.toLowerCase());
    const fix = "Give each stage a name of its own; letter case does not count.";
    return repeated ? [document.finding(path, `Two stages are named ${quote(value)}.`, fix)] : [];
  });
}

function checkOutputRefs(document: YamlDocument): Finding[] {
  const stages = document.texts("stages.*.name");
  const names = stages.map(({ value }) => value);
  const indexOf = new Map(stages.map(({ path, value }) => [value, Number(path[1])]));
  const refs = [...document.texts("stages.*.terraform.varsFrom.*"), ...document.texts("kubeconfig.output")];
  return refs.flatMap(({ path, value }) => {
    const [stage = "", output] = value.split(".");
    if (!output || value.includes("/")) return [];
    const index = indexOf.get(stage);
    const report = (what: string, fix: string) => [document.finding(path, what, fix)];
    if (index === undefined) {
      return report(
        `No stage is named ${quote(stage)}.`,
        didYouMean(stage, names) ?? "Name an earlier stage of this spec.",
      );
    }
    if (path[0] === "stages" && index >= Number(path[1])) {
      return report(`The stage ${quote(stage)} does not run before this one.`, "Name an earlier stage, or move it up.");
    }
    if (["helm", "manifests", "script"].some((engine) => document.get(["stages", index, engine]))) {
      return report(`The stage ${quote(stage)} has no outputs.`, "Name a terraform or terragrunt stage.");
    }
    return [];
  });
}

function checkVariables(document: YamlDocument): Finding[] {
  return document
    .texts("stages.*.terraform.varsFrom.*")
    .filter(({ path }) => document.get(path.with(3, "vars")) !== undefined && path.length === 5)
    .map(({ path }) =>
      document.finding(path, `${quote(String(path[4]))} is set in both "vars" and "varsFrom".`, "Keep one of the two."),
    );
}

function checkTimeouts(document: YamlDocument): Finding[] {
  return [...document.texts("retry.maxTimeout"), ...document.texts("stages.*.retry.maxTimeout")].flatMap(
    ({ path, value }) => {
      const timeout = document.get(path.with(-1, "timeout"));
      if (typeof timeout !== "string" || (parseDuration(timeout) ?? 0) <= (parseDuration(value) ?? Infinity)) return [];
      return [document.finding(path, '"maxTimeout" is shorter than "timeout".', `Make it ${timeout} or more.`)];
    },
  );
}

function checkRenamedFrom(document: YamlDocument): Finding[] {
  return document
    .texts("renamedFrom")
    .filter(({ value }) => value === document.get(["name"]))
    .map(({ path }) => document.finding(path, "This is the cluster's current name.", "Write its former name."));
}
