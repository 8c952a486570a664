import type { EngineSettings } from "../../model/cluster.ts";
import { joinList } from "../../report/phrases.ts";

export interface DraftSetting {
  /** Paths are from the repository's root. */
  value: string | string[];
  /** Why it may be wrong, when the repository does not say. */
  guess?: string;
}

/** A spec of one stage, before it has a name and a file. */
export interface SpecDraft {
  engine: Exclude<EngineSettings["kind"], "script">;
  /** The root, the unit, the chart or the manifests. */
  dir: string;
  /** What tells it from the other clusters of its folder. */
  label?: string;
  /** What the repository's own pipeline calls it. */
  knownAs?: string;
  /** Equal for folders that hold the same code. */
  shape?: string;
  /** Its backend lacks settings that say where the state is. */
  isStateUnknown?: boolean;
  /** Keys of the engine or of the spec, to two levels: `workspace`, `vars.region`, `env.AWS_PROFILE`, `watch`. */
  settings: Record<string, DraftSetting>;
  /** What the user must settle that belongs to no key. */
  remarks: DraftRemark[];
  after: SpecDraft[];
}

export interface DraftRemark {
  kind: "GUESS" | "WARNING" | "NOT CARRIED OVER";
  text: string;
}

const FOLDER_KEYS = { terraform: "dir", terragrunt: "dir", helm: "chart", manifests: "path" };

export function newDraft(engine: SpecDraft["engine"], dir: string, more: Partial<SpecDraft> = {}): SpecDraft {
  const settings = { [FOLDER_KEYS[engine]]: { value: dir }, ...more.settings };
  return { engine, dir, remarks: [], after: [], ...more, settings };
}

export function addRemark(draft: SpecDraft, kind: DraftRemark["kind"], text: string): void {
  if (!draft.remarks.some((known) => known.text === text)) draft.remarks.push({ kind, text });
}

export function isEnvironmentWord(word: string): boolean {
  return /^(?:(?:non|pre)[-_]?)?(?:dev|develop|development|test|testing|qa|uat|sandbox|stage|staging|stg|prod|prd|production)\d*$/i.test(
    word,
  );
}

/** The first few, and how many more there are. */
export function listSome(items: string[], most = 5): string {
  return joinList(items, String, "and", most);
}
