# Texts of each kind that is retried, in the manner of each tool. They are model-labelled.
two inits shared a plugin cache: ["fork/exec terraform-provider-aws: text file busy"]
a request rate quota:
  - "failed to get rate limit token, retry quota exceeded, 0 available, 5 requested"
  - "VpnGatewayLimitExceeded: The maximum number of mutating objects has been reached."
  - "ConcurrentMutationLimitExceeded: Cannot initiate another change for this endpoint"
a new identity has not propagated yet:
  - "InvalidRequestException: Unable to assume role. Reason: Access denied when calling sts:AssumeRole"
  - "InvalidParameterValue: IAM role ARN value is invalid or does not include the required permissions for: BACKUP"
  - "InvalidParameterValue: Instance profile a has no associated IAM Roles"
credentials expired, and setup renews them:
  ["InvalidIdentityToken: Couldn't retrieve verification key from your identity provider"]
a certificate is newer than the clock:
  - "x509: certificate has expired or is not yet valid: current time 2024-01-01T10:00:00Z is before 2024-01-01T10:00:02Z"
the API server rejected the token, and the next attempt gets a new one: ["Unauthorized"]
a webhook is not serving yet:
  ['failed to call webhook: Post "https://a.svc": x509: certificate signed by unknown authority']
the cluster is still starting or deleting objects:
  ['pods "a" is forbidden: error looking up service account n/a: serviceaccount "a" not found']
the name is held by an object that is being deleted:
  ["QueueDeletedRecently: You must wait 60 seconds after deleting a queue"]
the cloud marks the error as retryable: ['Code="TransientError"']
a wait timed out:
  [
    "failed post-install: resource Job/apps/wait not ready. status: InProgress, message: Job in progress context deadline exceeded",
    "Waiter ClusterActive failed: Max attempts exceeded",
    "Waiting for rollout to finish: 1 replicas wanted; 0 replicas Ready",
  ]
the API server or etcd is busy:
  [
    "etcdserver: can only promote a learner member which is in sync with leader",
    "Too large resource version: 9, current: 7",
  ]
a new CRD is not served yet:
  ['unable to recognize "a.yaml": no matches for kind "Gateway" in version "networking.istio.io/v1"']
a pod is not running yet:
  [
    'unable to upgrade connection: container not found ("a")',
    'Error from server (NotFound): pods "web-5d9c7" not found',
  ]
the state is locked, or not yet readable: ["workspace already locked (lock ID: a/b)"]
a provider failed to start: ["timeout while waiting for plugin to start"]
the plan is stale:
  [
    "aws_security_group.a: diffs didn't match during apply",
    "Provider produced inconsistent result after apply: unexpected new value: .metadata.revision: was cty.NumberIntVal(1)",
  ]
a download was cut short: ["Error while installing hashicorp/aws v5.0.0: zip: not a valid zip file"]
a new machine is still booting: ["E: Unable to acquire the dpkg frontend lock, is another process using it?"]
Vault has no active node: ["Code: 400. Errors: * Upgrading from non-versioned to versioned data."]
a host could not be reached:
  - "dial tcp [2001:db8::1]:443: connect: cannot assign requested address"
  - 'error validating data: failed to download openapi: Get "https://10.0.0.4/openapi/v2": net/http: TLS handshake timeout'
a name did not resolve: ["Temporary failure resolving 'example.com'"]
a connection broke: ["curl: (56) Recv failure", "http2: client connection force closed via ClientConn.Close"]
too many requests:
  ["TooManyUpdates: the parameter was changed", "autorest:DoErrorUnlessStatusCode 429 PUT", "[429] Wait"]
a server error:
  - "Expected HTTP response code [200] when accessing [GET https://example.com], but got 503 instead"
  - '{\"httpStatus\" : 502}'
  - "[GET /clusters/{id}][500] getCluster"
  - "Error waiting for Creating Network: Error code 13, message: failed"
the server asks for another try:
  ["Wait for the backup to end before starting the next", "It may take a few minutes for the VM to be listed"]
insufficient capacity: ["No valid host was found. There are not enough hosts available.", "resource is out of stock"]
another operation is running:
  [
    "The entity vm1 is busy completing an operation",
    "[400] Linode busy.",
    "there are pending VPNs or Virtual Interfaces",
  ]
the object is locked:
  ["clone failed: can't lock file 'lock-101.conf' - got timeout", "vm locked, could not obtain config"]
the object is between two states:
  - "Cannot 'detach_interface' instance 1 while it is in task_state powering-off"
  - "Load Balancer 1 is immutable and cannot be updated."
  - "AccountProvisioningStateInvalid: Account a in state Accepted"
a concurrent modification:
  ["googleapi: Error 412: Invalid fingerprint.", "The eTag provided 1 does not match the eTag of the current version"]
what used the object is still being deleted:
  ["Can not remove a virtual network with leases in use", "provided IP is not available (ip_not_available)"]
a new object cannot be read yet:
  ["Provider produced inconsistent result after apply: Root object was present, but now absent."]
what it refers to was made a moment before: ["InvalidRoute.NotFound: no route with destination-cidr-block 0.0.0.0/0"]
a deadline passed:
  ["OSProvisioningTimedOut: OS Provisioning for VM a did not finish in the allotted time", "power on: timeout"]
the provider cannot find an object that it manages:
  [
    "The internetGateway ID 'igw-0a1b2c3d' does not exist",
    "Error reading resource group: ResourceGroupNotFound (404) - Resource group 'a' could not be found.",
  ]
a conflict with no lasting cause:
  ["Calling API: 409 Conflict, status code 409", "ERROR CODE: ConflictError", "412 Precondition Failed"]
words that say not now: ["The disk cannot be resized right now", "dataset not initialized"]
something is not up yet: ["Cannot connect to the Docker daemon", "the server could not find the requested resource"]
a machine failed to start, and the cloud names no cause:
  ["unexpected state 'ERROR', wanted target 'ACTIVE'. last error: %!s(<nil>)"]
a client used up its own retries: ["POST https://example.com/a giving up after 5 attempt(s)"]
a request ended without an answer:
  ["rpc error: code = Canceled desc = context canceled", "invalid character '<' looking for beginning of value"]
