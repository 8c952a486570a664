// A draft's settings as the data of a spec, and as its text.
import { posix } from "node:path";
import { groupBy } from "../../report/group-by.ts";
import type { YamlMapping } from "../../spec/document.ts";
import { escapeGlob } from "../../spec/paths.ts";
import type { SpecDraft, DraftRemark, DraftSetting } from "./draft.ts";

type Settings = SpecDraft["settings"];

const SPEC_KEYS = ["name", "extends", "after", "watch", "ignore", "env", "kubeconfig"];
const PATH_KEYS = ["dir", "chart", "path", "varFiles", "backendConfig", "watch", "ignore", "extends"];
/** The order of an engine's keys. */
const ORDER = ["dir", "chart", "path", "binary", "version", "workspace", "varFiles", "vars", "backendConfig"];
const STAGE_NAMES = { terraform: "infra", terragrunt: "infra", helm: "chart", manifests: "manifests" };

function splitKey(key: string): [outer: string, inner?: string] {
  const dot = key.indexOf(".");
  return dot < 0 ? [key] : [key.slice(0, dot), key.slice(dot + 1)];
}

export function mapValue({ value, guess }: DraftSetting, change: (text: string) => string): DraftSetting {
  return { value: Array.isArray(value) ? value.map(change) : change(value), guess };
}

/** With its paths relative to a file in `dir`. */
export function relativeTo(dir: string, key: string, setting: DraftSetting): DraftSetting {
  const from = key === "watch" || key === "ignore" ? escapeGlob(dir) : dir;
  if (!PATH_KEYS.includes(key)) return setting;
  return mapValue(setting, (path) => posix.relative(`/${from}`, `/${path}`) || ".");
}

/** As a spec at the top of the repository would hold them. */
export function toSpecData(engine: SpecDraft["engine"], settings: Settings): YamlMapping {
  const [spec, own]: [YamlMapping, YamlMapping] = [{}, {}];
  for (const [key, { value }] of Object.entries(settings)) {
    const [outer, inner] = splitKey(key);
    const target = SPEC_KEYS.includes(outer) ? spec : own;
    target[outer] = inner === undefined ? value : { ...(target[outer] as YamlMapping), [inner]: value };
  }
  return { name: "draft", ...spec, stages: [{ name: STAGE_NAMES[engine], [engine]: own }] };
}

/** A file that does not extend another names the engine, even with no key under it, and says where assets go. */
export function renderSpec(engine: SpecDraft["engine"], settings: Settings, remarks: DraftRemark[]): string {
  const rank = (keys: string[], key: string) => (keys.indexOf(splitKey(key)[0]) + 99) % 99;
  const part = (keys: string[], isPart: (outer: string) => boolean) =>
    Object.entries(settings)
      .filter(([key]) => isPart(splitKey(key)[0]))
      .sort(([a], [b]) => rank(keys, a) - rank(keys, b));
  const own = renderKeys(part(ORDER, (outer) => !SPEC_KEYS.includes(outer)));
  const stage = [
    `  - name: ${STAGE_NAMES[engine]}`,
    `    ${engine}:${own.length > 0 ? "" : " {}"}`,
    ...own.map((line) => `      ${line}`),
  ];
  return [
    ...remarks.map(({ kind, text }) => comment(kind, text)),
    ...renderKeys(part(SPEC_KEYS, (outer) => SPEC_KEYS.includes(outer))),
    ...(own.length > 0 || !settings.extends ? ["stages:", ...stage] : []),
    // A required status refuses pushes to the default branch, and Actions may not open a pull request by default.
    ...(settings.extends
      ? []
      : ["assets:", "  branch: cluster-assets # needs no pull request when the default branch is protected"]),
    "",
  ].join("\n");
}

function renderKeys(entries: [string, DraftSetting][]): string[] {
  return [...groupBy(entries, ([key]) => splitKey(key)[0]).values()].flatMap((group) =>
    group.flatMap(([key, { value, guess }], index) => {
      const [outer, inner] = splitKey(key);
      const text = Array.isArray(value) ? `[${value.map(yamlScalar).join(", ")}]` : yamlScalar(value);
      const line = `${yamlScalar(inner ?? outer)}: ${text}${guess ? ` ${comment("GUESS", guess)}` : ""}`;
      return inner === undefined ? line : [...(index === 0 ? [`${outer}:`] : []), `  ${line}`];
    }),
  );
}

function comment(kind: DraftRemark["kind"], text: string): string {
  return `# ${kind}: ${text.replace(/[\s\p{Cc}]+/gu, " ")}`;
}

function yamlScalar(text: string): string {
  return /^[\w./][\w./-]*$/.test(text) && !/^null$/i.test(text) ? text : JSON.stringify(text);
}
