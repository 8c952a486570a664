import type { Layout } from "../spec/layout.ts";
import type { InputFilter, FolderKind } from "./filter.ts";
import type { PathReference } from "./reference.ts";
import type { TerraformReferences } from "./terraform-references.ts";

/** One step in the search for inputs. It runs once for a tree, however many clusters lead to it. */
export type ScanTask =
  | { type: "folder"; dir: string; kind: FolderKind; nested?: true }
  | { type: "module"; dir: string; cwd: string }
  | { type: "kustomization" | "chart" | "version-files"; dir: string }
  | { type: "script" | "var-file-or-template"; file: string; dir: string; cwd: string }
  | { type: "glob"; glob: string }
  | { type: "pattern"; pattern: string; isRead: boolean }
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
}

/** What all the tasks of one tree share. */
export interface ScanContext {
  layout: Layout;
  filter: InputFilter;
  /** By task, as JSON. */
  results: Map<string, Promise<ScanResult>>;
  /** By folder. */
  modules: Map<string, Promise<TerraformReferences>>;
}
