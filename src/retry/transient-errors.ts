import { defineKinds, httpStatus } from "./define-kinds.ts";

/** States that an object leaves by itself: those of most clouds, then OpenNebula's. */
const PASSING_STATE =
  String.raw`(?:(?:creat|updat|upgrad|modify|delet|provision|pend|scal|start|stopp|attach|detach|reconcil)ing|\w+_IN_PROGRESS` +
  String.raw`|(?:LCM_INIT|LOCKED|CLONE|CLONING|DEPLOYING|COOLDOWN|PROLOG|BOOT|EPILOG|HOTPLUG|SHUTDOWN|DISK_RESIZE)(?!\w*FAIL)\w*)`;

/** Transient errors that read like the permanent ones below, so they are matched first. */
export const TRANSIENT_EXCEPTIONS = defineKinds("transient", {
  "two inits shared a plugin cache": [/it is still not detected in|text file busy/],
  "a request rate quota": [
    /quota.{0,250}\bper (?:minute|second|100 seconds)|(?:user)?rate_?limit_?exceeded|rate limit exceeded/,
    /exceeded rate limits|ConcurrentRequestLimitExceeded|maximum number of concurrent (?:operations|requests)/,
  ],
  "a new identity has not propagated yet": [
    /(?:role|principal) .{0,150}(?:cannot|could not) be assumed|invalid IAM instance profile|invalid principal in policy/,
    /error in role params|unable to assume role and validate|specified principalArn is invalid: invalid principal/,
    /PrincipalNotFound|identity pool does not exist|if you enabled this API recently/,
    /service account \S+ does not exist|permission 'iam\.serviceAccounts\.get' denied|verify if principal exists/,
    /principal \S+ does not exist in the directory|ServicePrincipalNotFound|replication delay|role .{0,80}propagat/,
    /execution role does not have permissions to call|value \S+ for parameter iamInstanceProfile\.\w+ is invalid/,
  ],
  "credentials expired, and setup renews them": [
    /ExpiredToken|ExpiredAuthenticationToken|RequestExpired|token (?:included in the request )?(?:is|has) expired/,
    /token[ _]expired|expired token|signature expired|token expiry time|is stale to sign-in|credentials (?:have )?expired/,
    /AADSTS700024|assertion is not within its valid time range/,
  ],
  // Kubernetes answers so to an expired token too. A registry's or a cloud's 401 is worded otherwise.
  "the API server rejected the token, and the next attempt gets a new one": [
    /(?:^|^Error |(?<!401): )Unauthorized(?:$|[.,]| (?!\(|access|to|client|request|user|operation))/,
    /asked for the client to provide credentials|must be logged in to the server/,
  ],
  "a webhook is not serving yet": [/failed calling webhook|conversion webhook .{0,200}failed/],
  "the cluster is still starting or deleting objects": [
    /because it is being terminated|object is being deleted|serviceaccount "default" not found/,
    /not yet ready to handle request|status unknown for quota/,
    /because it is being deleted|while custom resource definition is terminating|error cordoning node: nodes \S+ not found/,
  ],
  "the cloud marks the error as retryable": [/\bRetryableError|AKS encountered an internal error|"retry?able": ?true/],
});

/** The operation may still be running. */
export const WAIT_TIMEOUTS = defineKinds("timeout", {
  "a wait timed out": [
    /time(?:d )?out (?:while )?waiting for (?!plugin|connection)|exceeded max wait time|exceeded wait attempts/,
    /exceeded its progress deadline|would exceed context deadline|Future#WaitForCompletion: context has been cancel/,
    /did not validate within|wait time exceeded|timeout - last error|waiter context canceled/,
    /PodEvictionFailure|max retries while trying to evict|drain did not complete|global timeout reached/,
    // The provider lost sight of the operation, and names no cause.
    /^(?:Error:? )*waiting for [^:]+:?$/,
  ],
});

export const TRANSIENT = defineKinds("transient", {
  "a network error": [
    /connection (?:reset|refused|timed out|closed|aborted|lost)|connection to the server .{0,100}was refused/,
    /i\/o timeout|handshake timeout|Client\.Timeout|timeout awaiting response|request canceled while waiting/,
    /broken pipe|unexpected EOF|early EOF|: EOF\b|use of closed network connection|bad record MAC/,
    /no route to host|network is unreachable|server sent GOAWAY|stream error: stream ID|server closed idle connection/,
    /no such host|server misbehaving|temporary failure in name resolution|could not resolve host/,
    /remote end hung up|empty reply from server|failed to connect to .{0,100}port|socket hang up|send request failed/,
    /\b(?:ECONNRESET|ECONNREFUSED|ETIMEDOUT|EAI_AGAIN|ENOTFOUND|EHOSTUNREACH|ENETUNREACH|EPIPE)\b/,
    /connection (?:was )?(?:forcibly|unexpectedly) closed|connection (?:is shut down|broken)|transport is closing/,
    /TLS connection was non-properly terminated|SSL_ERROR_SYSCALL|RPC failed; curl|unexpected disconnect|RST_STREAM/,
    /error dialing backend|http2: (?:no cached connection|timeout)|name or service not known|host is down/,
    /could not connect to the endpoint URL|(?:read|connect) timeout on endpoint|remote error: tls: internal error/,
    /read on closed response body|remote command exited without exit status|watch closed before|unexpected end of stream/,
    // Helm's words for a request that failed, with no cause.
    /no cached repo(?:sitory for)? .{0,100}found|Kubernetes cluster unreachable$/,
  ],
  "a server error": [
    httpStatus("408|500|502|503|504|52[0-4]"),
    /bad gateway|gateway time-?out|service ?(?:is )?(?:temporarily |currently )?unavailable|internal ?server ?error/,
    /\bInternal(?:[ _]?Failure|_?Error|OperationError|ExecutionError)\b|\bServerException|backend ?error|ServerBusy/,
    /RequestTimeout|temporarily unavailable|code = Unavailable|\binternal error\.?$/,
    /(?:an|encountered|unexpected) internal (?:\w+ )?error|internal error (?:has occurred|encountered)|code = Internal\b/,
    /\b(?:Service(?:Failure|Exception)|ServerError|ServerTimeout)\b|unable to give you a response/,
    // Hetzner's codes, and a status that follows a request's URL.
    /\((?:server_error|service_error|unknown_error|unavailable|maintenance|timeout)[,)]/,
    /\b(?:GET|POST|PUT|PATCH|DELETE) https?:\S+: (?:50[0234]|429)\b/,
  ],
  "the server asks for another try": [
    /(?:try|retry)(?: (?:again|the \w+|your \w+|this \w+)){0,2} (?:later|shortly|after|in (?:a|\d+|some)\b)|please retry/,
    /wait (?:and|a \w+ and|a few \w+ and) (?:then )?(?:re)?try|retry this operation|(?:transient|temporary) (?:error|failure|issue)/,
    /please try (?:your \w+ )?again(?! (?:with|using|by))|could not be completed at this time/,
  ],
  "too many requests": [
    httpStatus("429"),
    /throttl(?:ing|ed)(?:Exception|Error)?\b|rate exceeded|RequestLimitExceeded/,
    /too ?many ?requests|\bSlowDown\b|ProvisionedThroughputExceeded|\brate.limit(?:ed| reached)|secondary rate limit/,
    /rate limit .{0,40}(?:reached|exceeded)|reached .{0,40}rate limit|too many concurrent|too much contention/,
  ],
  "insufficient capacity": [
    /Insufficient(?:Instance)?Capacity|ZONE_RESOURCE_POOL_EXHAUSTED|GCE_STOCKOUT|\b(?:Zonal)?AllocationFailed/,
    /does not have enough resources available|\(resource_unavailable|\(placement_error|out of (?:host )?capacity/,
    /Insufficient\w*Capacity|Overconstrained\w*AllocationRequest|CapacityHeavyUsage|not have sufficient .{0,40}capacity/,
  ],
  "another operation is running": [
    /(?:update|operation)\b.{0,120}\bin[ -]progress|in[ -]progress .{0,60}operation|OperationInProgress/,
    /is currently (?:upgrading|creating|deleting|updating|repairing|operating)|incompatible operation/,
    /OperationAborted|PriorRequestNotComplete|Operation(?:Preempted|Superseded)|try again once it is done/,
    /already has a pending event|resource is locked.{0,60}action/,
    /\(locked[,)]|(?:server|volume|resource) is (?:currently )?locked|locked by another|unable to queue the operation/,
    /another .{0,60}(?:is |are )(?:in progress|running|ongoing|pending)|(?:ongoing|pending|conflicting) (?:\w+ ){0,2}operation/,
    /CanceledAndSuperseded|(?:preempted|superseded) by|would violate the pod's disruption budget/,
  ],
  // A state that ends in failure, or that an object rests in, does not pass by itself.
  "the object is between two states": [
    new RegExp(
      String.raw`(?:unexpected|wrong|in|invalid) (?:state|status):? (?!['"]?\w*ROLLBACK)['"]?${PASSING_STATE}\b`,
    ),
    new RegExp(String.raw`\bin (?:an? |the )?['"]?${PASSING_STATE}['"]? (?:provisioning )?(?:state|status)`),
    /\bis (?:currently |still )?being (?:created|updated|modified|deleted|provisioned|upgraded)/,
    /not (?:yet (?:ready|available|active)|(?:ready|available|active|in sync) yet)|(?:cluster|status|\bis) not (?:ready|active)\b/,
    /not (?:currently )?in (?:an? |the )?['"]?(?:available|active|ready)['"]? (?:state|status)|Invalid(?:DB|Cache)\w+State|IncorrectState/,
    /NotInSucceededState|not in (?:a )?(?:terminal|succeeded) (?:provisioning )?state|is not (?:ready|available) for/,
  ],
  "a concurrent modification": [
    /concurrent ?(?:policy changes|modification|update)|EtagMismatch|the object has been modified/,
    /operation cannot be fulfilled on|\(conflict[,)]|ConflictingConcurrentWrite|concurrent (?:write|change|request|operation)/,
  ],
  "eventual consistency": [
    /resourceNotReady|ReferencedResourceNotProvisioned|DependencyViolation|resourceInUseByAnotherResource/,
    /InUseSubnetCannotBeDeleted|IncorrectInstanceState|Invalid(?:Group|\w+ID)\.NotFound/,
    // The provider made the object, and the next read does not find it yet.
    /couldn't find resource|(?:waiting for|after creat|just created).{0,200}(?:not ?found|does not exist|empty result)/,
    // What it refers to was made a moment before.
    /\b(?:LoadBalancer|TargetGroup|Listener|ParentResource|DBSubnetGroup|MountTarget)NotFound|InvalidResourceReference/,
    /(?:attach|put|tag)\w* .{0,200}(?:NoSuchEntity|NoSuchBucket)|principalArn could not be found|not[ _]attached[ _]to/,
  ],
  "a new CRD is not served yet": [
    /ensure CRDs are installed first|isn't valid for cluster|could not find the requested resource \((?:post|patch|put) /,
  ],
  "what used the object is still being deleted": [
    /delete (?:VPC with members|a project with resources)|attached to a Droplet|VolumeInUse|\(resource_in_use/,
    /\bInUse\w+CannotBeDeleted|NicReservedForAnotherVm|is (?:currently|still) in use|is already being used by/,
  ],
  "the state is locked, or not yet readable": [
    /error (?:acquiring the state lock|locking state)|state blob is already locked/,
    /state data in S3 does not have the expected content/,
  ],
  "a provider failed to start, or the plan is stale": [
    /timeout while waiting for plugin to start|provider produced inconsistent final plan|saved plan is stale/,
  ],
  "the API server is busy": [
    /etcdserver: (?:leader changed|request timed out|no leader|too many requests)|apiserver is shutting down/,
    /etcdserver: (?:unhealthy cluster|server stopped|rpc not supported for learner)|too old resource version|code = Aborted/,
    /currently unable to handle the request|unable to return a response in the time allotted/,
    /no endpoints available for service|unable to retrieve the complete list of server APIs/,
    /an error on the server .{0,200}has prevented the request|storage is \(re\)initializing/,
  ],
});

export const DEADLINES = defineKinds("timeout", {
  "a deadline passed": [
    /deadline[ _]?exceeded|timed out|did not (?:complete|finish|become \w+) (?:within|in time)|OperationTime(?:dOut|out)/,
    /timeout (?:exceeded|expired|reached|after|during)|(?:exceeded|reached) (?:the )?timeout|occurred: .{0,300} timeout$/,
  ],
});
