import type { ErrorClass } from "../model/diagnostic.ts";

export interface ErrorKind {
  name: string;
  class: ErrorClass;
  /** Tested against the error as one line, in any letter case. */
  pattern: RegExp;
}

function defineKinds(errorClass: ErrorClass, patternsByName: Record<string, RegExp[]>): ErrorKind[] {
  return Object.entries(patternsByName).map(([name, patterns]) => ({
    name,
    class: errorClass,
    pattern: new RegExp(patterns.map(({ source }) => source).join("|"), "i"),
  }));
}

/** A number counts as an HTTP status only after a word that says so: it could as well be a port, a line or a size. */
function httpStatus(codes: string): RegExp {
  const label = String.raw`status[ _]?(?:code)?|(?:response|error) code|code|error|response|HTTP(?:/[\d.]+)?|returned`;
  return new RegExp(String.raw`\b(?:${label})["':= ]{1,4}(?:${codes})\b(?![.-]\w)`);
}

const NEEDS_PERSON = defineKinds("needs-person", {
  "state was not saved": [
    /failed to (?:persist|save|upload|serialize) (?:\w+ )?state|error (?:saving|uploading) state/,
    /errored\.tfstate/,
  ],
  "the state does not match the plan": [
    /saved plan does not match the given state|different state lineage|lineage.{0,40}(?:mismatch|differ)/,
  ],
  "a lock was left behind": [/error releasing the state lock|failed to unlock state/],
  "a Helm release is stuck": [
    /another operation \(install\/upgrade\/rollback\) is in progress/,
    /release .{0,100}(?:is|in) (?:\w+ ){0,2}"?pending-(?:install|upgrade|rollback)/,
  ],
});

/** These can quote arbitrary user text, so they are matched before any transient pattern. */
const CONFIGURATION_ERRORS = defineKinds("permanent", {
  "the configuration is wrong": [
    /no value for required variable|invalid value for (?:input )?variable|reference to undeclared/,
    /unsupported (?:argument|attribute|block type)|missing required argument|invalid (?:for_each|count) argument/,
    /(?:pre|post)condition failed|instance cannot be destroyed|error: cycle:/,
    /execution error at \(|parse error at \(|error converting YAML|values don't meet the specifications/,
  ],
  "an admission policy denied the request": [
    /denied the request|ValidatingAdmissionPolicy .{0,200}denied|violates PodSecurity/,
  ],
  "the provider has no cluster to talk to": [
    /no configuration has been provided/,
    /(?:\[::1\]|127\.0\.0\.1|localhost):(?:80|8080):? (?:connect: connection refused|was refused)/,
  ],
});

/** Transient errors that read like the permanent ones below, so they are matched first. */
const TRANSIENT_EXCEPTIONS = defineKinds("transient", {
  "two inits shared a plugin cache": [/it is still not detected in|text file busy/],
  "a request rate quota": [
    /quota.{0,250}\bper (?:minute|second|100 seconds)|(?:user)?rate_?limit_?exceeded|rate limit exceeded/,
  ],
  "a new identity has not propagated yet": [
    /(?:role|principal) .{0,150}(?:cannot|could not) be assumed|invalid IAM instance profile|invalid principal in policy/,
    /error in role params|unable to assume role and validate|specified principalArn is invalid: invalid principal/,
    /PrincipalNotFound|identity pool does not exist|if you enabled this API recently/,
  ],
  "credentials expired, and setup renews them": [
    /ExpiredToken|ExpiredAuthenticationToken|RequestExpired|token (?:included in the request )?(?:is|has) expired/,
  ],
  "a webhook is not serving yet": [/failed calling webhook|conversion webhook .{0,200}failed/],
  "the cluster is still starting or deleting objects": [
    /because it is being terminated|object is being deleted|serviceaccount "default" not found/,
    /not yet ready to handle request|status unknown for quota/,
  ],
  "Azure marks the error as retryable": [/\bRetryableError|AKS encountered an internal error/],
});

const PERMANENT = defineKinds("permanent", {
  "no permission": [
    /AccessDenied|UnauthorizedOperation|(?:is not|not) authorized to|AuthorizationFailed|PERMISSION_DENIED/,
    /is forbidden:|InvalidClientTokenId|SignatureDoesNotMatch|no valid credential sources|invalid_grant/,
  ],
  "it exists already": [/already ?exists|cannot re-?use a name that is still in use|invalid ownership metadata/],
  "a resource quota": [
    /(?<!Request)LimitExceeded(?!.{0,30}rate exceeded)|Quota_?Exceeded|exceeded quota|insufficient (?:\w+ )?quota/,
    /quota '\w+' exceeded|exceeding approved .{0,80}quota/,
  ],
  "no such version": [/no available releases match|does(?:n't| not) match any of the checksums|manifest unknown/],
  "the TLS certificate is invalid": [/x509: certificate (?:signed by unknown|is valid for|has expired)/],
  "the object is invalid": [/field is immutable|\bis invalid: |apply failed with \d+ conflicts?/],
  "a Job reached its backoff limit": [/BackoffLimitExceeded/],
});

/** The operation may still be running. */
const WAIT_TIMEOUTS = defineKinds("timeout", {
  "a wait timed out": [
    /time(?:d )?out (?:while )?waiting for (?!plugin|connection)|exceeded max wait time|exceeded wait attempts/,
    /exceeded its progress deadline|would exceed context deadline|Future#WaitForCompletion: context has been cancel/,
  ],
});

const TRANSIENT = defineKinds("transient", {
  "a network error": [
    /connection (?:reset|refused|timed out|closed|aborted|lost)|connection to the server .{0,100}was refused/,
    /i\/o timeout|handshake timeout|Client\.Timeout|timeout awaiting response|request canceled while waiting/,
    /broken pipe|unexpected EOF|early EOF|(?:": |error: )EOF\b|use of closed network connection|bad record MAC/,
    /no route to host|network is unreachable|server sent GOAWAY|stream error: stream ID|server closed idle connection/,
    /no such host|server misbehaving|temporary failure in name resolution|could not resolve host/,
    /remote end hung up|empty reply from server|failed to connect to .{0,100}port|socket hang up|send request failed/,
    /\b(?:ECONNRESET|ECONNREFUSED|ETIMEDOUT|EAI_AGAIN|ENOTFOUND|EHOSTUNREACH|ENETUNREACH|EPIPE)\b/,
  ],
  "a server error": [
    httpStatus("408|500|502|503|504|52[0-4]"),
    /bad gateway|gateway time-?out|service ?(?:is )?(?:temporarily |currently )?unavailable|internal ?server ?error/,
    /\bInternal(?:Failure|Error|OperationError|ExecutionError)\b|\bServerException|backendError|ServerBusy/,
    /RequestTimeout|temporarily unavailable|code = Unavailable|try again (?:later|in a few)|please retry/,
  ],
  "too many requests": [
    httpStatus("429"),
    /\bthrottl(?:ing|ed)(?:Exception)?\b|Requests?Throttled|rate exceeded|RequestLimitExceeded/,
    /too ?many ?requests|\bSlowDown\b|ProvisionedThroughputExceeded|\brate limit(?:ed| reached)|secondary rate limit/,
  ],
  "insufficient capacity": [
    /Insufficient(?:Instance)?Capacity|ZONE_RESOURCE_POOL_EXHAUSTED|GCE_STOCKOUT|\b(?:Zonal)?AllocationFailed/,
    /does not have enough resources available/,
  ],
  "another operation is running": [
    /(?:update|operation)\b.{0,120}\bin[ -]progress|in[ -]progress .{0,60}operation|OperationInProgress/,
    /is currently (?:upgrading|creating|deleting|updating|repairing|operating)|incompatible operation/,
    /OperationAborted|PriorRequestNotComplete|Operation(?:Preempted|Superseded)|try again once it is done/,
    /already has a pending event|resource is locked.{0,60}action/,
  ],
  "a concurrent modification": [
    /concurrent ?(?:policy changes|modification|update)|EtagMismatch|the object has been modified/,
    /operation cannot be fulfilled on/,
  ],
  "eventual consistency": [
    /resourceNotReady|ReferencedResourceNotProvisioned|DependencyViolation|resourceInUseByAnotherResource/,
    /InUseSubnetCannotBeDeleted|IncorrectInstanceState|Invalid(?:Group|\w+ID)\.NotFound/,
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
    /currently unable to handle the request|unable to return a response in the time allotted/,
    /no endpoints available for service|unable to retrieve the complete list of server APIs/,
    /an error on the server .{0,200}has prevented the request|storage is \(re\)initializing/,
  ],
});

const DEADLINES = defineKinds("timeout", {
  "a deadline passed": [/deadline[ _]?exceeded|timed out|did not complete within|OperationTimedOut/],
});

/** The first kind that matches decides. */
export const ERROR_KINDS: ErrorKind[] = [
  ...NEEDS_PERSON,
  ...CONFIGURATION_ERRORS,
  ...TRANSIENT_EXCEPTIONS,
  ...PERMANENT,
  ...WAIT_TIMEOUTS,
  ...TRANSIENT,
  ...DEADLINES,
];
