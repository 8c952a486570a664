import type { Dependency, UpstreamPull } from "../model/dependency.ts";
import type { Outcome } from "../model/diagnostic.ts";
import type { Output } from "../model/engine.ts";
import type { UpstreamFuture } from "../model/future-outputs.ts";
import type { Finding } from "../model/problem.ts";

/** What a cluster's run knows of the specs that it reads, and of those that read it. */
export interface ClusterLinks {
  reads: Dependency[];
  readers: Dependency[];
  /** It records its outputs for these too, but makes no preview due. */
  readByTemplates?: Dependency[];
  warnings: Finding[];
  /** Only a plan that is shown has any. */
  future: UpstreamFuture;
  /** In an apply: the pull requests that it answers to, under which the readers become due. */
  pulls: UpstreamPull[];
  /** The other cluster runs in another GitHub environment, so its code must not run with this one's credentials. */
  isApart(cluster: string): boolean;
  /** The other stage's outputs as the ledger has them, if it does. One that is sensitive has no value. */
  readRecorded(dependency: Dependency): Promise<Record<string, Partial<Output>> | undefined>;
  /** The other stage's outputs, from its state. Its engine works in `scratch`. */
  readState(dependency: Dependency, scratch: string): Promise<Outcome<Record<string, Output>>>;
}
