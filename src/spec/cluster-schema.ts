import * as z from "zod";
import { ROLES, type Role } from "../model/change.ts";
import type { VarValue } from "../model/cluster.ts";
import { isAgeRecipient } from "./age-recipient.ts";
import { parseOutputRef } from "./dependency-checks.ts";
import { UNQUOTED, duration, booleanFlag, listOf, mapping, matching, mustBe, numeric, orEmpty } from "./fields.ts";
import { regexError, scalar, nonEmptyText } from "./fields.ts";
import { LIMITS } from "./limits.ts";
import { quote } from "./suggest.ts";

/** Names become file names, parts of git refs and words of commands. */
const name = matching(
  new RegExp(`^(?!.*\\.\\.)(?!.*\\.(?:lock)?$)[A-Za-z0-9][\\w.-]{0,${LIMITS.nameLength - 1}}$`),
  "a valid name",
  `Use up to ${LIMITS.nameLength} ASCII letters, digits, "-", "_" and single dots. Start with a letter or digit, and do not end in "." or ".lock".`,
).meta(UNQUOTED);

const clusterName = name.refine((value) => !/^(?:cancel|(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?)$/i.test(value), {
  error: (issue) => `The name ${quote(String(issue.input))} is reserved.`,
  params: { fix: "Choose another: this one is a command keyword, or a reserved file name on Windows." },
});

const stageName = name.refine(
  (value) => !value.includes("."),
  mustBe("a valid stage name", 'Leave out the ".", which separates a stage from its output.'),
);

const desiredState = z.enum(["present", "absent", "abandoned"]).default("present");
const envName = matching(/^[A-Za-z_]\w*$/, "an environment variable's name", 'Use letters, digits and "_".');
const varName = matching(/^[\p{L}_][\p{L}\p{M}\p{N}_-]*$/u, "a variable's name", 'Use letters, digits, "_" and "-".');

const outputRef = matching(
  /^[^./\s]+\.[^./\s]+$/,
  "a stage's output",
  "Write STAGE.OUTPUT, as in network.vpc_id.",
).transform(parseOutputRef);

const anyOutputRef = matching(
  /^(?:[^/\s]+\/)?[^./\s]+\.[^./\s]+$/,
  "a stage's output",
  "Write STAGE.OUTPUT, as in network.vpc_id, or for another spec CLUSTER/STAGE.OUTPUT.",
).transform(parseOutputRef);

const varValue: z.ZodType<VarValue> = z.lazy(() =>
  z.union([scalar, z.null(), z.array(varValue), z.record(z.string(), varValue)]),
);

const regex = nonEmptyText.meta(UNQUOTED).refine((value) => regexError(value) === undefined, {
  error: ({ input }) => `${quote(String(input))} is not a regular expression: ${regexError(String(input))}.`,
  params: { fix: "Use JavaScript's syntax, and put a backslash before a bracket that is meant literally." },
});

const url = (schemes: string) =>
  nonEmptyText.refine(
    (value) => new RegExp(`^(?:${schemes})://`).test(value) && URL.canParse(value),
    mustBe("a URL", "Write it in full, as in https://example.com/path."),
  );

const retry = mapping({
  attempts: numeric(z.int().min(1).max(LIMITS.attempts)).optional(),
  timeout: duration({ least: 1 }).optional(),
  extend: numeric(z.number().min(1).max(100)).optional(),
  maxTimeout: duration({ least: 1 }).optional(),
  backoff: duration({ least: 0 }).optional(),
  on: listOf(regex).optional(),
  never: listOf(regex).optional(),
});

const addresses = listOf(nonEmptyText).optional();
const roles = mapping(Object.fromEntries(ROLES.map((role) => [role, addresses])) as Record<Role, typeof addresses>);

const rootLocation = {
  dir: nonEmptyText.default("."),
  binary: z.enum(["tofu", "terraform"]).optional(),
  version: matching(/^v?\d+\.\d+\.\d+(?:-[\w.]+)?$/, "an exact version", "Write all three parts, as in 1.11.5.")
    .transform((value) => value.replace(/^v/, ""))
    .optional(),
};

const rootRollout = {
  roles: orEmpty(roles).default({}),
  rollout: z.enum(["phased", "single"]).default("phased"),
  recreateGone: booleanFlag.default(true),
};

const terraform = mapping({
  ...rootLocation,
  workspace: matching(/^\w[\w.~@:=+$&-]*$/, "a workspace's name", 'Use letters, digits, "-", "_" and ".".')
    .meta(UNQUOTED)
    .optional(),
  varFiles: listOf(nonEmptyText).default([]),
  vars: orEmpty(z.record(varName, varValue)).default({}),
  varsFrom: orEmpty(z.record(varName, anyOutputRef)).default({}),
  backendConfig: z.union([z.record(z.string(), varValue), listOf(nonEmptyText)]).default({}),
  ...rootRollout,
});

const terragrunt = mapping({ ...rootLocation, ...rootRollout });

const helm = mapping({
  chart: nonEmptyText,
  repo: url("https?|oci").optional(),
  version: nonEmptyText.meta(UNQUOTED).optional(),
  release: matching(
    /^[a-z0-9](?:[a-z0-9.-]{0,51}[a-z0-9])?$/,
    "a release's name",
    'Use up to 53 lower-case letters, digits, "-" and ".".',
  ).optional(),
  namespace: matching(
    /^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$/,
    "a namespace's name",
    'Use up to 63 lower-case letters, digits and "-".',
  ).default("default"),
  values: listOf(nonEmptyText).default([]),
  secretValues: listOf(nonEmptyText).default([]),
});

const ready = mapping({
  nodes: mapping({ min: numeric(z.int().min(1)) }).optional(),
  http: url("https?").optional(),
  command: nonEmptyText.optional(),
});

const stage = mapping({
  name: stageName,
  state: desiredState,
  terraform: orEmpty(terraform).optional(),
  terragrunt: orEmpty(terragrunt).optional(),
  helm: helm.optional(),
  manifests: mapping({
    path: nonEmptyText.optional(),
    render: nonEmptyText.optional(),
    prune: booleanFlag.default(true),
  }).optional(),
  script: mapping({ plan: nonEmptyText, apply: nonEmptyText }).optional(),
  retry: orEmpty(retry).optional(),
  volatile: listOf(nonEmptyText).default([]),
  ready: listOf(ready).default([]),
});

const assets = mapping({
  dir: nonEmptyText.optional(),
  branch: matching(
    /^(?![-./])(?!.*(?:\.\.|\/[/.]|@\{|\.lock(?:\/|$)|[./]$))(?!slipway\/ledger$|HEAD$)[^\s~^:?*[\\]+$/,
    "a branch that can hold assets",
    "Use a valid git branch name other than the ledger's, as in cluster-assets.",
  ).optional(),
  files: listOf(nonEmptyText).default([]),
  encryptTo: listOf(
    // The value is not repeated: it may be a private key, pasted by mistake.
    z.string().refine(isAgeRecipient, {
      error: "This is not an age recipient.",
      params: { fix: 'Copy the whole public key, which starts with "age1". `age-keygen -y KEY_FILE` prints it.' },
    }),
  ).default([]),
});

/** One file's shape. Rules that span keys or files are in `spec-checks.ts` and `cross-spec-checks.ts`. */
export const clusterSchema = mapping({
  name: clusterName,
  extends: nonEmptyText.optional(),
  state: desiredState,
  renamedFrom: clusterName.optional(),
  after: listOf(name).default([]),
  needs: listOf(name).optional(),
  watch: listOf(nonEmptyText).default([]),
  ignore: listOf(nonEmptyText).default([]),
  env: orEmpty(z.record(envName, scalar)).default({}),
  setup: nonEmptyText.optional(),
  kubeconfig: mapping({
    output: outputRef.optional(),
    command: nonEmptyText.optional(),
    file: nonEmptyText.optional(),
    env: envName.optional(),
  }).optional(),
  retry: orEmpty(retry).optional(),
  stages: z.array(stage).min(1).max(LIMITS.stages),
  assets: z.union([orEmpty(assets), booleanFlag]).optional(),
  preview: mapping({ ttl: duration({ least: 1 }) }).optional(),
});

export type ClusterSpec = z.output<typeof clusterSchema>;
export type StageSpec = ClusterSpec["stages"][number];
