import type { Layout } from "../spec/layout.ts";
import type { InputFilter, FolderKind } from "./filter.ts";
import type { PathReference } from "./reference.ts";
import type { TerraformReferences } from "./terraform-references.ts";

/** One step in the search for inputs. It runs once for a tree, however many clusters lead to it. */
export type ScanTask =
  | { type: "folder"; dir: string; kind: FolderKind; nested?: true }
  | { type: "module"; dir: string; cwd: string }
  | { type: "unit" | "kustomization" | "chart" | "version-files" | "command-folder"; dir: string }
  | { type: "script" | "var-file-or-template" | "possible-template"; file: string; dir: string; cwd: string }
  | { type: "glob"; glob: string }
  | { type: "pattern"; pattern: string; isRead: boolean; origin: ReferenceOrigin }
  /** Its path needs a cluster's name or workspace, which is filled in before the task runs. */
  | { type: "reference"; reference: PathReference; origin: ReferenceOrigin };

/** Where a reference was found. */
export interface ReferenceOrigin {
  /** What would open the path. */
  reader: "terraform" | "command" | "kubernetes";
  /** The folder of the file that holds the reference. */
  dir: string;
  /** The folder that the reader runs in. */
  cwd: string;
}

/** The input files that a task found, and the tasks that it leads to. */
export interface ScanResult {
  files: string[];
  next: ScanTask[];
  /** A module's paths that a variable completes, as in `"${path.module}/${var.name}"`. */
  openPaths?: { path: string; origin: ReferenceOrigin }[];
  /** Strings that start with `../`. A caller may pass one to a module, which reads it from a folder of its own. */
  passedPaths?: string[];
}

/** What all the tasks of one tree share. */
export interface ScanContext {
  layout: Layout;
  filter: InputFilter;
  /** The edition, as in `INPUT_RULES`. */
  rules: number;
  /** The files and folders that any spec names for itself. */
  claimedPaths(): ReadonlySet<string>;
  /** By task, as JSON. */
  results: Map<string, Promise<ScanResult>>;
  /** By folder. */
  modules: Map<string, Promise<TerraformReferences>>;
}
