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

/** Alice's pull request, with no GitHub and no git. A minute passes before each thing that is said. */
export function conversation({ rules = [], owners = {}, teams = {}, writers = WRITERS, kind = "pull", ...own } = {}) {
  const ownersOf = (path) => ({ approvers: owners[path] ?? [], reviewers: [], labels: [] });
  let id = 0;
  const talk = {
    thread: newThreadRecord(7, kind, ["alice"]),
    approverContext: {
      governance: { policy: { commandPrefix: "/", labels: true, rules }, ownersOf },
      findings: [],
      writers: new Set(writers),
      allWriters: writers,
      teams: new Map(Object.entries(teams)),
      now: 0,
    },
    snapshot: { cluster: () => undefined, clusterNames: () => [] },
    ...{ state: "open", head: "a".repeat(40), tampered: false, clusters: [], running: [], prefix: "/", ...own },
    wait: (seconds) => (talk.approverContext.now += seconds * 1000),
    plan(records = [recordOf()], more = {}) {
      const parts = { head: talk.head, startedAt: talk.approverContext.now, findings: [], conflicts: [], ...more };
      talk.thread = addRevision(talk.thread, parts, records);
      return talk.thread.revisions.at(-1).id;
    },
    show(records, more) {
      const revision = talk.plan(records, more);
      talk.thread = addCommentText(talk.thread, revision, revision);
      talk.display(revision);
      return revision;
    },
    display: (body) => (talk.thread = markShown(talk.thread, { body, updatedAt: talk.approverContext.now })),
    comment(author, body, after = 60) {
      const at = talk.wait(after);
      return { id: ++id, author, bot: false, body, createdAt: at, updatedAt: at };
    },
    /** Gives the kinds of the refusals. */
    hear({ comments = [], reviews = [], heard }) {
      const { thread, receipts } = runPendingCommands(
        findPendingCommands(talk.thread, { comments, reviews, eventComment: heard }, "/"),
        talk,
      );
      talk.thread = thread;
      return receipts.flatMap(({ refused }) => refused.flatMap(({ refusals }) => refusals.map(({ kind }) => kind)));
    },
    say: (author, body, after) => talk.hear({ comments: [talk.comment(author, body, after)] }),
    review: (author, state, review = ++id) =>
      talk.hear({ reviews: [{ id: review, author, bot: false, state, submittedAt: talk.wait(60) }] }),
    blockers: () => blockersOf(evaluateGate(talk, talk.head)),
    blocked: () => talk.blockers().map(({ kind }) => kind),
  };
  return talk;
}

/** The same, with one plan on show. */
export function planned(options, ...records) {
  const talk = conversation(options);
  talk.show(records.length > 0 ? records : undefined);
  return talk;
}
