import { compareInputs } from "../../inputs/compare-inputs.ts";
import { contentOf, readInputDigest, readInputs } from "../../inputs/read-inputs.ts";
import { digestOf } from "../../lib/digest.ts";
import type { Blocker } from "../../model/approval.ts";
import type { InputBasis } from "../../model/inputs.ts";
import type { Edits, PlanRecord } from "../../model/plan-record.ts";
import type { Repo } from "../../model/repo.ts";
import type { CommitOrigins } from "./commit-origins.ts";

interface IssueSubject {
  name: string;
  tip: string;
  basis: InputBasis;
  origins: CommitOrigins;
  /** Those that the issue answers for. */
  commits: string[];
  cause?: Blocker;
  /** The open issue's last plan. */
  previous?: PlanRecord;
}

/** What an approval on the cluster issue binds to: its commits, or where they do not tell, all the inputs. */
export async function findIssueEdits(repo: Repo, subject: IssueSubject): Promise<Edits> {
  const { name, tip, basis, origins, commits, cause } = subject;
  const tree = await repo.tree(tip);
  const { digest: inputs, files: all } = await readInputs(tree, name, basis);
  const touched = new Set(origins.directCommits.flatMap(({ paths }) => paths));
  const files = all.filter((file) => touched.has(file));
  if (cause && cause.kind !== "direct-push") {
    const digest = digestOf([commits, inputs]);
    return { token: (await findEarlierToken(repo, subject, inputs)) ?? digest, digest, head: tip, files };
  }

  // A pushed `ignore` hides no edit until it is applied, whether the edit came with it or after it.
  const base = origins.directCommits[0]?.parents[0];
  const { hidden = [], exclusions = [] } =
    base === undefined ? {} : await compareInputs(repo, name, { base, result: tip }, basis);
  const token = digestOf([commits, await describeHidden(repo, subject, hidden)]);
  return {
    token,
    digest: token,
    head: tip,
    files: [...files, ...hidden],
    ...(hidden.length > 0 && { hidden }),
    ...(exclusions.length > 0 && { exclusions }),
  };
}

/** The inputs' digest changes when more of them are known. The token does not, while the files are those that were planned. */
async function findEarlierToken(repo: Repo, { name, basis, commits, previous }: IssueSubject, inputs: string) {
  if (!previous || (previous.inputs === inputs && previous.edits.token === previous.edits.digest)) return undefined;
  const { token, digest, head } = previous.edits;
  if (digest !== digestOf([commits, previous.inputs]) || !(await repo.fetchCommit(head))) return undefined;
  return (await readInputDigest(repo, head, name, basis)) === inputs ? token : undefined;
}

/** Hidden files are part of the token, unless the last plan's token lacks them and they are as they were then. */
async function describeHidden(repo: Repo, { tip, commits, previous }: IssueSubject, hidden: string[]) {
  if (hidden.length === 0) return null;
  const digestAt = async (commit: string) => {
    const tree = await repo.tree(commit);
    return digestOf(hidden.map((path) => [path, contentOf(tree, path)]));
  };
  const now = await digestAt(tip);
  const head = previous?.edits.token === digestOf([commits, null]) ? previous.edits.head : undefined;
  return head && (await repo.fetchCommit(head)) && (await digestAt(head)) === now ? null : now;
}
