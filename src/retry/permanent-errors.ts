import { defineKinds } from "./define-kinds.ts";

export const NEEDS_PERSON = defineKinds("needs-person", {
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
export const CONFIGURATION_ERRORS = defineKinds("permanent", {
  "the configuration is wrong": [
    /no value for required variable|invalid value for (?:input )?variable|reference to undeclared/,
    /unsupported (?:argument|attribute|block type)|missing required argument|invalid (?:for_each|count) argument/,
    /(?<!412\W{1,3})(?:pre|post)condition failed|instance cannot be destroyed|error: cycle:/,
    /execution error at \(|parse error at \(|error converting YAML|values don't meet the specifications/,
    /^(?:Error:? )?invalid (?:index|reference|expression|function argument|resource type|data source|operand|default value)/,
    /error in function call|call to unknown function|incorrect attribute value type|conflicting configuration arguments/,
    /unsupported (?:Terraform Core|OpenTofu Core) version|nil pointer evaluating|chart requires kubeVersion/,
  ],
  "an admission policy denied the request": [
    /denied the request|ValidatingAdmissionPolicy .{0,200}denied|violates PodSecurity/,
  ],
  "the provider has no cluster to talk to": [
    /no configuration has been provided/,
    /(?:\[::1\]|127\.0\.0\.1|localhost):(?:80|8080):? (?:(?:connect|getsockopt): connection refused|was refused)/,
  ],
});

export const PERMANENT = defineKinds("permanent", {
  "no permission": [
    /AccessDenied|UnauthorizedOperation|(?:is not|not) authorized to|AuthorizationFailed|PERMISSION_DENIED/,
    /is forbidden:|InvalidClientTokenId|SignatureDoesNotMatch|no valid credential sources|invalid_grant/,
    /does not have (?:[\w.]+ access|permission)|required '[\w.]+' permission|permission \S+ denied|ForbiddenByRbac/,
    /AuthorizationPermissionMismatch|AuthorizationFailure|RequestDisallowedByPolicy|permission denied \(publickey/,
  ],
  // Helm 4 calls it "not ready", which alone would read as a busy object.
  "a hook has failed": [
    /not ready\. status: Failed, message: (?:Job Failed|pod \S+ failed)|kind: (?:Job|Pod), status: Failed/,
    /job \S+ failed: BackoffLimitExceeded/,
  ],
  // With no login, an SDK asks the machine's metadata service, and that request times out.
  "no credentials, or wrong ones": [
    /no EC2 IMDS role found|NoCredentialProviders|unable to locate credentials|could not find default credentials/,
    /ManagedIdentityAuthorizer|DefaultAzureCredential(?::| failed)|run .az login.|AADSTS(?:7000215|7000222|70021\d?|700016)\b/,
    /401 Unauthorized|\(unauthorized\)|authentication (?:required|failed for)|could not read Username/,
  ],
  "the lock's table or bucket is missing": [
    /(?:state lock|locking state).{0,600}(?:ResourceNotFound|NoSuchBucket|ContainerNotFound|ValidationException)/,
    /(?:state lock|locking state).{0,600}(?:bucket does(?:n't| not) exist|permission denied|read-only file system)/,
  ],
  "somebody protected it": [/ScopeLocked|deletion[ _]?protection|termination protection|\(protected\)/],
  "the cloud does not offer it": [
    /SkuNotAvailable|UnsupportedAvailabilityZone|K8sVersionNotSupported|MissingSubscriptionRegistration/,
    /unsupported Kubernetes (?:minor )?version|version \S+ is (?:unsupported|not supported)/,
  ],
  "it exists already": [
    /already ?exists|cannot re-?use a name that is still in use|invalid ownership metadata|uniqueness_error/,
  ],
  "a resource quota": [
    /(?<!Request)LimitExceeded(?!.{0,30}rate exceeded)|Quota_?Exceeded|exceeded quota|insufficient (?:\w+ )?quota/,
    /quota '\w+' exceeded|exceeding approved .{0,80}quota|resource_limit_exceeded|exceed your \w+ limit/,
    /quota (?:\S+ ){0,4}(?:exceeded|reached)|exceeds? (?:\w+ ){0,3}quota|no space left on device|database space exceeded/,
  ],
  // Helm looks for every kind before it installs anything, and no CRD brings back a version of a built-in one.
  "the cluster does not serve the kind": [
    /unable to build kubernetes objects.{0,600}no matches for kind/,
    /no matches for kind \S+ in version "(?:\w+|(?:networking|storage|apiextensions|apiregistration|admissionregistration|certificates|coordination|discovery|events|node|scheduling|resource|rbac\.authorization|flowcontrol\.apiserver)\.k8s\.io)\/v\w+"/,
  ],
  "the request is wrong": [
    /strict decoding error|error validating data(?!: failed to download openapi)|code = InvalidArgument|PropertyChangeNotAllowed|BucketRegionError/,
    /constraint \S+ violated|does not have a provider named/,
  ],
  "no such version": [
    /no available releases match|does(?:n't| not) match any of the checksums|manifest unknown|InvalidAMIID/,
  ],
  "the TLS certificate is invalid": [
    /x509: certificate (?:signed by unknown|is valid for|has expired)/,
    /tls: (?:bad certificate|certificate required|expired certificate|unknown certificate authority)/,
  ],
  "the object is invalid": [/field is immutable|\bis invalid: |apply failed with \d+ conflicts?/],
  "a Job reached its backoff limit": [/BackoffLimitExceeded/],
});
