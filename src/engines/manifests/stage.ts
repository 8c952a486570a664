import type { KubeClient } from "../../kube/client.ts";
import type { ApiDiscovery } from "../../kube/discovery.ts";
import type { ManifestsSettings } from "../../model/cluster.ts";
import type { StageContext, AttemptContext } from "../../model/engine.ts";
import type { Shell } from "../../model/shell.ts";

export interface ManifestsStage {
  context: StageContext;
  settings: ManifestsSettings;
  shell: Shell;
}

/** A stage that is connected to its cluster, for one attempt. */
export interface ConnectedStage extends ManifestsStage {
  attempt: AttemptContext;
  client: KubeClient;
  discovery: ApiDiscovery;
}
