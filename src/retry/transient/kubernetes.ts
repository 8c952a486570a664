import { defineKinds } from "../define-kinds.ts";

export const KUBERNETES_ERRORS = defineKinds("transient", {
  "the API server or etcd is busy": [
    /etcdserver: (?:leader changed|request timed out|no leader|not leader|too many (?:requests|learner)|unhealthy cluster|server stopped)/,
    /etcdserver: (?:rpc not supported for learner|not capable|re-configuration failed|can only promote)|etcd cluster is (?:unavailable|not healthy)/,
    /apiserver (?:is shutting down|not ready)|too (?:old|large) resource version|required revision has been compacted/,
    /currently unable to handle the request|unable to return a response in the time allotted|error trying to reach service/,
    /no endpoints available for service|unable to retrieve the complete list of server APIs|stale GroupVersion discovery/,
    /an error on the server .{0,200}has prevented the request|storage is \(re\)initializing|request did not complete within/,
    /resource quota evaluat\w+ timed? ?out|leader ?election lost|\[-\]\S+ failed: reason withheld/,
  ],
  "a new CRD is not served yet": [
    /ensure CRDs are installed first|isn't valid for cluster|could not find the requested resource \((?:post|patch|put) \w+\./,
    /no matches for (?:kind \S+ in version \S+\.|\S+\.\S+, Kind=)|CRD .{0,80}not (?:yet )?established/,
  ],
  "a pod is not running yet": [
    /would violate the pod's disruption budget|unable to upgrade connection|is waiting to start|does not have a host assigned/,
    /pod (?:\S+ )?is not running|\bContainerCreating|\bPodInitializing|error: no matching resources found/,
    /\b(?:pods|nodes|endpoints|replicasets\.apps) "\S+" not found|did not pass validation: (?:machine|node|\S+ pod)/,
  ],
});
