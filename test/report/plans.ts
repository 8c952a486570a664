import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { attributesBetween } from "../../src/model/change.ts";
import { ABSENT, valueOf } from "../../src/model/value.ts";
import { buildView } from "../../src/report/view.ts";

export const RUN = "https://github.com/acme/clusters/actions/runs/42";
export const revision = { id: "7c1e9a", head: "4f2b8d1".padEnd(40, "0"), url: RUN };

export function change(action, address, before = {}, after = {}, { forcing, ...more } = {}) {
  const attributes = action === "delete" ? [] : attributesBetween(valueOf(before), valueOf(after), { forcing });
  return { address, type: address.split(".")[0], action, attributes, ...more };
}

export function attribute(name, after, before = ABSENT) {
  return { path: [name], before, after, forces: false };
}

export function stage(changes, more = {}) {
  const empty = { drift: [], outputs: [], hooks: [], notes: [], pins: {}, blank: false };
  return { name: "infra", kind: "planned", changes, ...empty, ...more };
}

/** As the ledger keeps it: the values are gone from the plan, and the view has been through JSON. */
export function record(cluster, stages, { files = ["main.tf"], governs, ...more } = {}) {
  const fresh = { cluster, stages, objections: [], warnings: [], ...more };
  const digestOnly = (one) => ({ ...one, before: ABSENT, after: { kind: "known", leaf: "DIGEST" } });
  const fingerprint = (one) => {
    if (one.kind !== "planned") return { ...one, preview: [] };
    const changes = one.changes.map((each) => ({ ...each, attributes: each.attributes.map(digestOnly) }));
    return { ...one, changes, drift: [], outputs: one.outputs.map(digestOnly) };
  };
  const view = JSON.parse(JSON.stringify(buildView(fresh)));
  return { id: "id", plan: { ...fresh, stages: stages.map(fingerprint) }, view, edits: { files }, governs };
}

export function clusterGate(planned, more = {}) {
  const { cluster } = planned.plan;
  return { cluster, record: planned, approvedBy: [], protected: [], manual: false, blockers: [], ...more };
}

export function waiting(planned, { from = [["alice", "bob"]], missing = 1, lapsed = [], blockers = [], ...more } = {}) {
  const needsApproval = { kind: "needs-approval", cluster: planned.plan.cluster, missing, from, lapsed };
  return clusterGate(planned, { ...more, blockers: [needsApproval, ...blockers] });
}

export function gate(clusters, blockers = []) {
  return { clusters, blockers, lgtm: false };
}

export function stageResult(more = {}) {
  return { name: "infra", deferred: false, changes: [], attempts: [], diagnostics: [], unconverged: [], ...more };
}

/** Every node of the text as GitHub-flavoured Markdown. */
export function nodesOf(markdown) {
  const all = (node) => [node, ...(node.children ?? []).flatMap(all)];
  return all(fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }));
}

/** One blocker of each kind, with `word` wherever a user's or an engine's text goes. */
export function everyBlocker(word = (sample) => sample) {
  const cluster = word("prod");
  const address = word("aws_eks_cluster.main");
  const finding = {
    at: { file: word("prod.slipway.yaml"), line: 4, key: word("stage") },
    what: word('Unknown key "stage".'),
    fix: word('Did you mean "stages"?'),
  };
  const whys = "not-approved other-action other-object other-value already-used tainted unrecognised".split(" ");
  const differences = whys.map((why) => ({
    address,
    action: "replace",
    why,
    approved: "update",
    paths: [word("version")],
  }));
  const lapsed = ["edits-changed", "plan-grew", "expired", "no-rights", "voided"].map((why) => ({
    by: word("bob"),
    why,
  }));
  const pins = [{ name: word("chart podinfo"), approved: word("6.1.0"), now: word("6.2.0") }];
  return [
    { kind: "bad-files", findings: [finding] },
    { kind: "conflict", files: [word("main.tf")] },
    { kind: "needs-ok-to-test", head: revision.head },
    { kind: "not-planned" },
    { kind: "plan-failed", cluster },
    // Each later line of a check's output is an item of a list, so their number is fixed here.
    {
      kind: "objection",
      cluster,
      finding: {
        ...finding,
        what: [finding.what, word("its output")].map((line) => line.replaceAll("\n", " ")).join("\n"),
      },
    },
    { kind: "needs-approval", cluster, missing: 2, from: [[word("alice"), word("@acme/sre")], []], lapsed },
    { kind: "needs-allow-destroy", cluster, addresses: [address] },
    { kind: "needs-allow-skew", cluster, skew: [{ address, how: "eks-rollback", from: 31, to: 30 }] },
    { kind: "needs-allow-destroy", cluster, addresses: [address, word("aws_vpc.main")], maxDeletes: 1 },
    { kind: "needs-lgtm" },
    { kind: "held", by: word("carol"), reason: word("freeze until Monday, see #12") },
    { kind: "team-unreadable", team: word("@acme/sre") },
    { kind: "needs-apply", cluster },
    { kind: "not-covered", cluster, stage: word("infra"), differences },
    { kind: "pins-changed", cluster, stage: word("addons"), pins },
    { kind: "direct-push", cluster, commits: [revision.head] },
    { kind: "history-rewritten", cluster },
    { kind: "no-record", cluster },
    { kind: "inputs-changed", cluster },
    { kind: "not-confirmed", cluster },
    { kind: "waits-for", cluster, after: [word("staging")] },
    { kind: "needs-unlock", cluster, why: "unsaved-state", rescued: word("assets/prod/errored.tfstate.age") },
  ];
}

export function everyRefusal(word = (sample) => sample) {
  const cluster = word("prod");
  const bare = "no-write-access edited own-change no-plan-shown nothing-to-approve comment-tampered not-merged closed";
  return [
    ...bare.split(" ").map((kind) => ({ kind })),
    { kind: "mistyped", typed: word("aprove"), meant: "approve" },
    { kind: "bad-usage", problem: word("Unknown flag --force."), usage: "[CLUSTER…] [--allow-destroy]" },
    { kind: "unknown-cluster", cluster: word("prd"), known: [cluster, word("staging")] },
    { kind: "not-an-approver", cluster, from: [[word("alice"), word("@acme/sre")]] },
    { kind: "team-unreadable", team: word("@acme/sre") },
    { kind: "plan-failed", cluster },
    { kind: "plan-just-grew", plan: "7c1e9a" },
    { kind: "other-plan", named: word("111111"), shown: "7c1e9a" },
    { kind: "name-the-cluster", clusters: [cluster] },
    { kind: "needs-allow-destroy", cluster, addresses: [word("aws_eks_cluster.main")] },
    {
      kind: "needs-allow-skew",
      cluster,
      skew: [{ address: word("Cluster/a"), how: "chained-upgrade", from: 31, to: 33 }],
      addresses: [word("aws_vpc.main")],
    },
    { kind: "skew-not-supported", cluster },
    { kind: "not-your-hold", holders: [word("carol")] },
    { kind: "name-the-commit", head: revision.head },
    { kind: "still-running", cluster },
  ];
}
