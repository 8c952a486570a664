import type { Client } from "../../kube/client.ts";
import type { Discovery } from "../../kube/discovery.ts";
import type { ManifestsSettings } from "../../model/cluster.ts";
import type { StageContext, AttemptContext } from "../../model/engine.ts";
import type { Shell } from "../../model/shell.ts";

export interface Site {
  context: StageContext;
  settings: ManifestsSettings;
  shell: Shell;
}

/** One try at a stage, connected to its cluster. */
export interface Visit extends Site {
  attempt: AttemptContext;
  client: Client;
  discovery: Discovery;
}
