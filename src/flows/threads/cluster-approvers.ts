import { approvalRequirements, mayApprove, teamsIn, unreadableTeams } from "../../gate/approvers.ts";
import type { ClusterRights } from "../../gate/commands/command-context.ts";
import { unlessThrown } from "../../lib/unless-thrown.ts";
import type { Refusal } from "../../model/approval.ts";
import { JUST_READ_MS } from "../../model/ledger.ts";
import { readClusters } from "../../spec/discover.ts";
import { namesOf } from "../../spec/rules.ts";
import { listPreviews } from "../../state/identity.ts";
import type { ActionContext } from "../action-context.ts";
import { fetchGovernance } from "../fetch-policy.ts";

/** Every cluster, and whether a writer is one of its approvers under the tip's policy, whatever the change. */
export async function fetchClusterApprovers(
  context: ActionContext,
  tip: string,
  login: string,
): Promise<ClusterRights[]> {
  const { forge, repo, ledger, host } = context;
  const [{ all: clusters, broken }, { governance, findings }, snapshot] = await Promise.all([
    readClusters(await repo.tree(tip)),
    fetchGovernance(context, tip),
    ledger.read(JUST_READ_MS),
  ]);
  // A broken spec hides its cluster, which may be running all the same.
  const isHidden = (name: string) =>
    !clusters.some((one) => namesOf(one).includes(name)) && !unlessThrown(() => snapshot.cluster(name))?.retired;
  const previews = listPreviews(snapshot);
  const others = snapshot.clusterNames().filter((name) => previews.every((one) => one.name !== name));
  // A template may be in a pull request alone, or gone by now.
  const templates = previews.map(({ preview }) => preview.template);
  const hidden = [...new Set([...(broken.length > 0 ? others : []), ...templates])].filter(isHidden);
  const subjects = [
    ...clusters.map((one) => ({ name: one.name, governs: namesOf(one), spec: one.file })),
    ...hidden.map((name) => ({ name, governs: [name], spec: undefined })),
  ].map(({ name, governs, spec }) => {
    const subject = { plan: { cluster: name }, governs, spec, edits: { files: [] } };
    return { name, names: governs, requirements: approvalRequirements(subject, [], governance) };
  });
  const named = teamsIn(subjects.flatMap(({ requirements }) => requirements).flatMap(({ groups }) => groups));
  const teams = new Map(await Promise.all(named.map(async (team) => [team, await forge.teamMembers(team)] as const)));
  const people = { writers: new Set([login]), nonWriters: new Set<string>(), teams };
  const approverContext = { governance, findings, ...people, now: host.clock.now() };
  return subjects.map(({ name, names, requirements }) => {
    const own = previews.filter(({ preview }) => preview.template === name).map((one) => one.name);
    const rights = { name, names, previews: own };
    if (mayApprove(login, requirements, [], approverContext)) return rights;
    const from = requirements.flatMap(({ groups }) => groups);
    const [team] = unreadableTeams(from, approverContext);
    const refusal: Refusal = team
      ? { kind: "team-unreadable", team }
      : { kind: "not-an-approver", cluster: name, from };
    return { ...rights, refusal };
  });
}
