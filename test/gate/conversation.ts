import { findPendingCommands, runPendingCommands } from "../../src/gate/commands/pending-commands.ts";
import { evaluateGate } from "../../src/gate/gate.ts";
import { blockersOf } from "../../src/model/approval.ts";
import { addCommentText, addRevision, markShown, newPlanRecord } from "../../src/state/revisions.ts";
import { newThreadRecord } from "../../src/state/thread.ts";

const WRITERS = ["alice", "bob", "carol", "dave"];

/** `"create a"`, or `"delete a data"` with a role. */
export function changeOf(words) {
  const [action, address, role] = words.split(" ");
  return { address, type: "thing", action, role, attributes: [] };
}

export function recordOf(changes = ["create a"], options = {}) {
  const { cluster = "prod", token = "edits", files = ["main.tf"], failed, objections = [], ...more } = options;
  const empty = { drift: [], outputs: [], hooks: [], notes: [], pins: {}, blank: false };
  const stage = failed
    ? { kind: "failed", diagnostics: [] }
    : { kind: "planned", changes: changes.map(changeOf), ...empty };
  const plan = { cluster, stages: [{ name: "infra", ...stage }], objections, warnings: [] };
  return newPlanRecord({ plan, view: {}, inputs: token, seq: 0, edits: { token, files }, spec: "spec.yaml", ...more });
}

/** Alice's pull request, with no GitHub and no git. A minute passes before each comment or review. */
export function conversation({ rules = [], owners = {}, teams = {}, writers = WRITERS, kind = "pull", ...own } = {}) {
  const ownersOf = (path) => ({ approvers: owners[path] ?? [], reviewers: [], labels: [] });
  let id = 0;
  const pr = {
    thread: newThreadRecord(7, kind, ["alice"]),
    approverContext: {
      governance: { policy: { commandPrefix: "/", labels: true, rules }, ownersOf },
      findings: [],
      writers: new Set(writers),
      allWriters: writers,
      nonWriters: new Set(["rita"]),
      teams: new Map(Object.entries(teams)),
      now: 0,
    },
    snapshot: { cluster: () => undefined, clusterNames: () => [] },
    ...{ state: "open", head: "a".repeat(40), tampered: false, clusters: [], running: [], prefix: "/", ...own },
    wait: (seconds) => (pr.approverContext.now += seconds * 1000),
    plan(records = [recordOf()], more = {}) {
      const parts = { head: pr.head, startedAt: pr.approverContext.now, findings: [], conflicts: [], ...more };
      pr.thread = addRevision(pr.thread, parts, records);
      return pr.thread.revisions.at(-1).id;
    },
    show(records, more) {
      const revision = pr.plan(records, more);
      pr.thread = addCommentText(pr.thread, revision, revision);
      pr.editBotComment(revision);
      return revision;
    },
    editBotComment: (body) => (pr.thread = markShown(pr.thread, { body, updatedAt: pr.approverContext.now })),
    comment(author, body, after = 60) {
      const at = pr.wait(after);
      return { id: ++id, author, bot: false, body, createdAt: at, updatedAt: at };
    },
    /** Returns the kinds of the refusals. */
    processCommands({ comments = [], reviews = [], eventComment }) {
      const { thread, receipts } = runPendingCommands(
        findPendingCommands(pr.thread, { comments, reviews, eventComment }, "/"),
        pr,
      );
      pr.thread = thread;
      return receipts.flatMap(({ refused }) => refused.flatMap(({ refusals }) => refusals.map(({ kind }) => kind)));
    },
    postComment: (author, body, after) => pr.processCommands({ comments: [pr.comment(author, body, after)] }),
    review: (author, state, review = ++id) =>
      pr.processCommands({ reviews: [{ id: review, author, bot: false, state, submittedAt: pr.wait(60) }] }),
    blockers: () => blockersOf(evaluateGate(pr, pr.head)),
    blockerKinds: () => pr.blockers().map(({ kind }) => kind),
  };
  return pr;
}

/** The same, with one plan shown in the bot's comment. */
export function planned(options, ...records) {
  const pr = conversation(options);
  pr.show(records.length > 0 ? records : undefined);
  return pr;
}
