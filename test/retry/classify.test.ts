import { readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { describe, expect, test } from "vitest";
import { classify, classifyAll } from "../../src/retry/classify.ts";
import { corpusDir } from "../support/corpus.ts";

const plain = { on: [], never: [] };

/** In the manner of each tool, and model-labelled. */
const MESSAGES = {
  transient: [
    'Failed to install provider: Get "https://example.com/p.zip": dial tcp: lookup example.com: no such host',
    "Failed to query available provider packages: could not connect to the registry: 503 Service Unavailable",
    "after installing hashicorp/aws it is still not detected in .terraform/providers; this is a bug in OpenTofu",
    "Error acquiring the state lock: StatusCode: 412, api error PreconditionFailed",
    "Error locking state: state blob is already locked",
    "operation error EC2: RunInstances, StatusCode: 503, api error RequestLimitExceeded: Request limit exceeded.",
    "InvalidParameterException: Role with arn: arn:aws:iam::1:role/eks, could not be assumed because it does not exist",
    "creating EKS Cluster (a): InvalidParameterException: Error in role params",
    "api error ThrottlingException",
    "Could not download module: ssh_exchange_identification: Connection closed by remote host",
    "api error ExpiredToken: The security token included in the request is expired",
    "DependencyViolation: The subnet 'subnet-1' has dependencies and cannot be deleted.",
    "InvalidSubnetID.NotFound: The subnet ID 'subnet-1' does not exist",
    "googleapi: Error 400: Cluster is running incompatible operation operation-1., failedPrecondition",
    "googleapi: Error 400: The resource 'projects/p/global/networks/n' is not ready, resourceNotReady",
    "googleapi: Error 429: Quota exceeded for quota group 'default' and limit 'Requests per 100 seconds'",
    "(OperationNotAllowed) Another agentpool operation (pool1 - Creating) is in progress",
    "unexpected status 409 (409 Conflict): not allowed because there's an in progress create managed cluster operation",
    "RESPONSE 409: 409 Conflict ERROR CODE: EtagMismatch",
    'UPGRADE FAILED: Post "https://10.0.0.4/api/v1/secrets": http2: client connection lost',
    "the server was unable to return a response in the time allotted, but may still be processing the request",
    'failed calling webhook "a.example.com": Post "https://a.svc:443": context deadline exceeded',
    'failed calling webhook "a.example.com": tls: failed to verify certificate: x509: certificate signed by unknown authority',
    'Get "https://10.0.0.4:443/version": dial tcp 10.0.0.4:443: connect: connection refused',
    'secrets "a" is forbidden: unable to create new content in namespace n because it is being terminated',
    "connect ECONNREFUSED 127.0.0.1:6443",
    "Failed to update deployment: Unauthorized",
    "Unauthorized",
    "Kubernetes cluster unreachable: the server has asked for the client to provide credentials",
    "error: You must be logged in to the server (Unauthorized)",
    "AADSTS700024: Client assertion is not within its valid time range",
    'oauth2/google: status code 400: {"error":"invalid_grant","error_description":"ID Token issued at 1 is stale to sign-in."}',
    "virtual machine (ID: 136): unexpected state 'LCM_INIT', wanted target 'RUNNING'",
    "marketplace appliance (ID: 305): unexpected state 'LOCKED', wanted target 'READY'",
    "unexpected state 'UPDATING', wanted target 'ACTIVE'",
    "[one.vm.detach] Error detaching disk: wrong state HOTPLUG",
    "cannot perform operation because server is locked (locked)",
    "action 1 failed: server is locked (unknown_error)",
    "error during placement (resource_unavailable, 1d1d17e504e28a4c)",
    "the resource has changed during the request (conflict)",
    "rpc error: code = FailedPrecondition desc = time is not in sync yet",
    "rpc error: code = FailedPrecondition desc = bootstrap is not available yet",
    'DELETE https://api.digitalocean.com/v2/vpcs/1: 409 (request "2") Can not delete VPC with members',
    'POST https://api.digitalocean.com/v2/droplets: 500 (request "2") Server was unable to give you a response.',
    "409 A volume that's attached to a Droplet cannot be deleted",
    "googleapi: Error 400: Service account a@p.iam.gserviceaccount.com does not exist., badRequest",
    "googleapi: Error 409: unable to queue the operation",
    "googleapi: Error 403: Exceeded rate limits: too many table update operations",
    "We are unable to serve this request due to an internal error, Correlation ID: 1",
    "Cluster status not active",
    'no matches for kind "Issuer" in version "cert-manager.io/v1" ensure CRDs are installed first',
    "attaching IAM Policy (a) to IAM Role (b): NoSuchEntity: The role with name b cannot be found.",
    "unexpected state 'CREATE_FAILED', wanted target 'ACTIVE'. last error: IamThrottling: unable to create a profile",
    "waiting for Route in Route Table (rtb-1) to become available: couldn't find resource (21 retries)",
    "Error status on droplet power on action, please try again or contact support",
    "ssh: handshake failed: EOF",
    "InvalidDBInstanceState: Database instance is not in available state",
    "Stack:a is in UPDATE_IN_PROGRESS state and can not be updated",
    "rate limit for github api has been reached",
    'error cordoning node: nodes "ip-10-0-0-1" not found',
    "Cannot evict pod as it would violate the pod's disruption budget.",
  ],
  timeout: [
    "client rate limiter Wait returned an error: rate: Wait(n=1) would exceed context deadline",
    "UPGRADE FAILED: context deadline exceeded",
    "resource not ready, name: web, kind: Deployment, status: InProgress\ncontext deadline exceeded",
    "waiting for EKS Cluster (a) update (1): timeout while waiting for state to become 'Successful' (last state: 'InProgress')",
    'deployment "web" exceeded its progress deadline',
    'cluster did not validate within a duration of "30m0s"',
    "wait time exceeded during validation",
    "PodEvictionFailure: Reached max retries while trying to evict pods from nodes in node group a",
    "timeout - last error: dial tcp 10.0.0.1:22",
  ],
  permanent: [
    "something that nobody has seen before",
    "Error acquiring the state lock: AccessDeniedException: not authorized to perform dynamodb:PutItem",
    "VcpuLimitExceeded: You have requested more vCPU capacity than your current vCPU limit",
    "googleapi: Error 403: Insufficient regional quota to satisfy request: resource CPUS",
    "OperationNotAllowed: Operation could not be completed as it results in exceeding approved Total Regional Cores quota",
    "Invalid value for variable: the gateway timeout must be positive",
    'admission webhook "a" denied the request: too many requests for memory',
    'Service "web" is invalid: spec.ports[0].nodePort: Invalid value: 503',
    "InvalidParameterValue: port 502 is reserved, on main.tf line 429",
    "creating aws_api_gateway_method_settings: BadRequestException: invalid throttling_burst_limit",
    "The connection to the server localhost:8080 was refused - did you specify the right host or port?",
    "pre-upgrade hooks failed: job migrate failed: BackoffLimitExceeded",
    "virtual machine (ID: 14): unexpected state 'POWEROFF', wanted target 'RUNNING'",
    "unexpected state 'BOOT_FAILURE', wanted target 'RUNNING'",
    "unexpected state 'CREATE_FAILED', wanted target 'ACTIVE'",
    "Error acquiring the state lock: ResourceNotFoundException: Requested resource not found",
    "Error acquiring the state lock: googleapi: Error 403: a@b does not have storage.objects.create access to the object",
    "no EC2 IMDS role found, operation error ec2imds: GetMetadata, canceled, context deadline exceeded",
    "ManagedIdentityAuthorizer: failed to request token from metadata endpoint: context deadline exceeded",
    "failed to fetch https://charts.example.com/index.yaml : 401 Unauthorized",
    "unexpected status code 401: Unauthorized",
    "unable to authenticate (unauthorized)",
    'no matches for kind "Ingress" in version "networking.k8s.io/v1beta1" ensure CRDs are installed first',
    'unable to build kubernetes objects: no matches for kind "Issuer" in version "cert-manager.io/v1" ensure CRDs are installed first',
    "InvalidAMIID.NotFound: The image id '[ami-1]' does not exist",
    "rpc error: code = Unavailable desc = error reading server preface: remote error: tls: bad certificate",
    "UnauthorizedOperation: You are not authorized to perform this operation",
    "AADSTS7000222: The provided client secret keys for app 'a' are expired",
    "Post http://localhost/api/v1/namespaces: dial tcp 127.0.0.1:80: getsockopt: connection refused",
    "ScopeLocked: The scope 'a' cannot perform delete operation because following scope(s) are locked. Please remove the lock and try again.",
    "Invalid index: the collection is not ready yet",
    "creating EKS Node Group: InvalidParameterException: Requested AMI for this version 1.20 is not supported",
  ],
  "needs-person": [
    "Failed to save state: connection reset by peer",
    "Error releasing the state lock: 503 Service Unavailable",
    "UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress",
  ],
};

function expectClass(text, errorClass) {
  expect(classify({ summary: text }, plain), text).toBe(errorClass);
  const wrapped = `\u001b[31m│\u001b[0m ${text.replaceAll(" ", "\n\u001b[31m│\u001b[0m ")}`;
  expect(classify({ summary: "Error", detail: wrapped }, plain), `wrapped: ${text}`).toBe(errorClass);
}

describe.each(Object.entries(MESSAGES))("%s", (errorClass, texts) => {
  test.each(texts)("%s", (text) => expectClass(text, errorClass));
});

test.skipIf(!corpusDir())("every error that users reported", () => {
  const names = { "timed-out": "timeout", "needs-a-person": "needs-person" };
  const samples = Object.entries(load(readFileSync(join(corpusDir(), "errors.yaml"), "utf8")));
  expect(samples).toHaveLength(4);
  for (const [name, texts] of samples) for (const text of texts) expectClass(text, names[name] ?? name);
});

test.each([
  { rule: "on adds an error", summary: "flaky 7", on: ["flaky \\d"], is: "transient" },
  { rule: "on sees across wrapped lines", summary: "flaky\n│ thing", on: ["flaky thing"], is: "transient" },
  { rule: "on leaves a timeout one", summary: "timed out", on: ["."], is: "timeout" },
  { rule: "never takes one away", summary: "Rate exceeded", never: ["Rate"], is: "permanent" },
  { rule: "never wins over on", summary: "flaky", on: ["flaky"], never: ["flaky"], is: "permanent" },
  { rule: "a source's own class wins over the text", summary: "Rate exceeded", class: "permanent", is: "permanent" },
  { rule: "never wins over a source's class", summary: "slow", class: "timeout", never: ["slow"], is: "permanent" },
  {
    rule: "no setting overrides unsaved state",
    summary: "Failed to save state",
    on: ["."],
    never: ["."],
    is: "needs-person",
  },
])("$rule", ({ on = [], never = [], is, ...diagnostic }) => {
  expect(classify(diagnostic, { on, never })).toBe(is);
});

test.each([
  [[], "permanent"],
  [["transient", "transient"], "transient"],
  [["transient", "timeout"], "timeout"],
  [["timeout", "permanent"], "permanent"],
  [["permanent", "needs-person"], "needs-person"],
])("%j together are %s", (classes, expected) => {
  expect(
    classifyAll(
      classes.map((errorClass) => ({ summary: "x", class: errorClass })),
      plain,
    ),
  ).toBe(expected);
});

test("a Helm hook that has failed is not retried, though Helm 4 calls it not ready", () => {
  const summary = "failed pre-install: resource Job/apps/a not ready. status: Failed, message: Job Failed. failed: 1/1";
  expect(classify({ summary }, { on: [], never: [] })).toBe("permanent");
});
