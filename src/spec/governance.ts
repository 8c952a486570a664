import { posix } from "node:path";
import { memoize, memoizeAsync } from "../lib/memoize.ts";
import type { Governance, Ownership, Policy } from "../model/policy.ts";
import type { Finding } from "../model/problem.ts";
import { pathsWhere, type Tree } from "../model/repo.ts";
import { findCodeowners, parseCodeowners } from "./codeowners.ts";
import { sortAndLimitFindings, YamlDocument } from "./document.ts";
import { readLayout } from "./layout.ts";
import { parseAliases, parseOwners, resolveOwners, type OwnerAliases, type OwnersFile } from "./owners.ts";
import { createConfigReader } from "./parse-cache.ts";
import { inDefaultAssets } from "./paths.ts";
import { DEFAULT_POLICY, policySchema } from "./policy-schema.ts";
import { validateDocument } from "./validate.ts";
import { readYaml } from "./yaml.ts";

const POLICY_FILES = [".github/slipway.yaml", ".github/slipway.yml"];
/** In the order in which GitHub looks. */
const CODEOWNERS_FILES = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];
const ALIASES_FILE = "OWNERS_ALIASES";

export function isGovernanceFile(path: string): boolean {
  return POLICY_FILES.includes(path) || CODEOWNERS_FILES.includes(path) || path === ALIASES_FILE || isOwnersFile(path);
}

/** The OWNERS files of vendored code name another project's people, often in another format. */
function isOwnersFile(path: string): boolean {
  return (
    /(?:^|\/)OWNERS$/.test(path) &&
    !/(?:^|\/)(?:vendor|node_modules|\.terraform)\//.test(path) &&
    !inDefaultAssets(path)
  );
}

interface GovernanceResult {
  governance: Governance;
  /** Everybody whom CODEOWNERS names. */
  codeowners: string[];
  /** For the lines of warnings. */
  policyDocument?: YamlDocument;
  findings: Finding[];
}

const results = new WeakMap<Tree, Promise<GovernanceResult>>();

/** Reads the policy and the owners. If there are findings the result is incomplete, and the gate must stay closed. */
export function readGovernance(tree: Tree): Promise<GovernanceResult> {
  return memoizeAsync(results, tree, () => loadGovernance(tree));
}

const readOwners = createConfigReader(parseOwners);
const readAliases = createConfigReader(parseAliases);
const readCodeowners = createConfigReader(parseCodeowners);
const readPolicy = createConfigReader(
  (file, bytes): { policy?: Policy; document?: YamlDocument; findings: Finding[] } => {
    const { document, findings: syntax } = readYaml(file, bytes);
    if (!document) return { findings: syntax };
    const { value, findings } = validateDocument(document, policySchema);
    return { policy: value, document, findings: [...syntax, ...findings] };
  },
);

async function loadGovernance(tree: Tree): Promise<GovernanceResult> {
  const layout = await readLayout(tree);
  const exists = (path: string) => tree.files.has(path) || layout.resolve(path).kind === "file";
  const [policyFile, secondPolicy] = POLICY_FILES.filter(exists);
  const codeownersFile = CODEOWNERS_FILES.find(exists);
  const ownersFiles = pathsWhere(tree, isOwnersFile);
  const [policy, codeowners, aliases, owners] = await Promise.all([
    policyFile ? readPolicy(layout, policyFile) : undefined,
    codeownersFile ? readCodeowners(layout, codeownersFile) : undefined,
    exists(ALIASES_FILE) ? readAliases(layout, ALIASES_FILE) : undefined,
    Promise.all(ownersFiles.map(async (file) => ({ dir: posix.dirname(file), ...(await readOwners(layout, file)) }))),
  ]);

  const findings = [policy, aliases, ...owners, codeowners].flatMap((file) =>
    sortAndLimitFindings(file?.findings ?? []),
  );
  if (secondPolicy) {
    const what = `There is also a policy in ${policyFile}.`;
    findings.push({ at: { file: secondPolicy, line: 1 }, what, fix: "Keep one of the two." });
  }

  const byDir = new Map<string, OwnersFile>(owners.flatMap((file) => (file.owners ? [[file.dir, file.owners]] : [])));
  const groups: OwnerAliases = aliases?.aliases ?? new Map<string, string[]>();
  const known = new Map<string, Ownership>();
  const ownersOf = (path: string) =>
    memoize(known, path, () => {
      const named = resolveOwners(byDir, groups, path);
      return named.approvers.length > 0
        ? named
        : { ...named, approvers: findCodeowners(codeowners?.rules ?? [], path) };
    });
  return {
    governance: { policy: policy?.policy ?? DEFAULT_POLICY, ownersOf },
    codeowners: codeowners?.rules?.flatMap((rule) => rule.owners) ?? [],
    policyDocument: policy?.document,
    findings,
  };
}
