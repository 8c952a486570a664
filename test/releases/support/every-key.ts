// Specs and a policy that between them use every released key, and every word that a key takes.

const retry = {
  attempts: 2,
  timeout: "1m",
  extend: 2,
  maxTimeout: "1h",
  backoff: "1s",
  on: ["busy"],
  never: ["quota"],
};
const script = { plan: "true", apply: "true" };
const roles = ["cluster", "control-plane", "node-group", "network", "data"];

const everything = {
  name: "prod",
  state: "present",
  renamedFrom: "production",
  after: ["staging"],
  watch: ["config/**"],
  ignore: ["infra/docs/**"],
  env: { REGION: "north" },
  setup: "true",
  kubeconfig: { output: "infra.kubeconfig" },
  retry,
  stages: [
    {
      name: "network",
      state: "present",
      terraform: { dir: "network", binary: "terraform", rollout: "single", backendConfig: ["backend.hcl"] },
    },
    {
      name: "infra",
      terraform: {
        dir: "infra",
        binary: "tofu",
        version: "1.11.5",
        workspace: "prod",
        varFiles: ["prod.tfvars"],
        vars: { nodes: 3 },
        varsFrom: { vpc: "network.vpc" },
        backendConfig: { key: "prod" },
        roles: Object.fromEntries(roles.map((role) => [role, [`module.${role}.*`]])),
        rollout: "phased",
        recreateGone: false,
      },
      retry,
      volatile: ["*.tags.DeployedAt"],
    },
    {
      name: "operator",
      helm: {
        chart: "operator",
        repo: "https://charts.example.com",
        version: "latest",
        release: "operator",
        namespace: "operators",
        values: ["values.yaml"],
        secretValues: ["secret-values.yaml"],
      },
    },
    {
      name: "addons",
      manifests: { path: "addons", prune: false },
      ready: [{ nodes: { min: 3 } }, { http: "https://prod.example.com/healthz" }, { command: "true" }],
    },
    { name: "rendered", state: "absent", manifests: { render: "true" } },
    { name: "other-tool", state: "abandoned", script },
  ],
  assets: {
    dir: "assets/prod",
    branch: "cluster-assets",
    files: ["generated/**"],
    encryptTo: ["age10yay06f9cgmvqtts8n59gl666ht0mh0k9alh0zjylz2rpax3rpws73ys9p"],
  },
};

const stages = [{ name: "only", script }];

export const SPECS = [
  everything,
  { name: "staging", kubeconfig: { command: "true" }, stages },
  { name: "leaving", state: "absent", kubeconfig: { file: "kubeconfig.yaml" }, stages },
  { name: "left", state: "abandoned", kubeconfig: { env: "CLUSTER" }, stages },
];

export const POLICY = {
  commandPrefix: "/slipway ",
  labels: false,
  rules: [
    { authors: ["renovate[bot]"], apply: "auto" },
    {
      clusters: ["prod*"],
      approvers: ["alice", "bob", "@acme/sre"],
      approvals: 2,
      selfApproval: true,
      requireLgtm: true,
      approvalMaxAge: "14d",
      apply: "manual",
      maxDeletes: 5,
      protect: ["aws_route53_zone.*"],
      checks: ["true"],
      environment: "{cluster}",
      planEnvironment: "{cluster}-plan",
    },
  ],
};

/** The files that the specs name. */
export const NAMED_FILES = Object.fromEntries(
  [
    ...["network/main.tf", "infra/main.tf", "backend.hcl", "prod.tfvars", "config/prod.ini"],
    ...["values.yaml", "secret-values.yaml", "addons/all.yaml", "kubeconfig.yaml"],
  ].map((path) => [path, "\n"]),
);
