import { takeIn, unseenWords } from "../../src/gate/intake.ts";
import { planRecord, withDraft, withRevision, withShown } from "../../src/gate/revisions.ts";
import { gateOf } from "../../src/gate/standing.ts";
import { blockersOf } from "../../src/model/approval.ts";
import { blankThread } from "../../src/model/thread.ts";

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
  return planRecord({ plan, view: {}, inputs: token, seq: 0, edits: { token, files }, spec: "spec.yaml", ...more });
}

/** Alice's pull request, with no GitHub and no git. A minute passes before each thing that is said. */
export function conversation({ rules = [], owners = {}, teams = {}, writers = WRITERS, kind = "pull", ...own } = {}) {
  const ownersOf = (path) => ({ approvers: owners[path] ?? [], reviewers: [], labels: [] });
  let id = 0;
  const talk = {
    thread: blankThread(7, kind, ["alice"]),
    court: {
      governance: { policy: { commandPrefix: "/", labels: true, rules }, ownersOf },
      findings: [],
      writers: new Set(writers),
      allWriters: writers,
      teams: new Map(Object.entries(teams)),
      now: 0,
    },
    books: { cluster: () => undefined },
    ...{ state: "open", head: "a".repeat(40), tampered: false, clusters: [], running: [], prefix: "/", ...own },
    wait: (seconds) => (talk.court.now += seconds * 1000),
    plan(records = [recordOf()], more = {}) {
      const parts = { head: talk.head, startedAt: talk.court.now, findings: [], conflicts: [], ...more };
      talk.thread = withRevision(talk.thread, parts, records);
      return talk.thread.revisions.at(-1).id;
    },
    show(records, more) {
      const revision = talk.plan(records, more);
      talk.thread = withDraft(talk.thread, revision, revision);
      talk.display(revision);
      return revision;
    },
    display: (body) => (talk.thread = withShown(talk.thread, { body, updatedAt: talk.court.now })),
    comment(author, body, after = 60) {
      const at = talk.wait(after);
      return { id: ++id, author, bot: false, body, createdAt: at, updatedAt: at };
    },
    /** Gives the kinds of the refusals. */
    hear({ comments = [], reviews = [], heard }) {
      const { thread, verdicts } = takeIn(unseenWords(talk.thread, { comments, reviews, heard }, "/"), talk);
      talk.thread = thread;
      return verdicts.flatMap(({ refused }) => refused.flatMap(({ refusals }) => refusals.map(({ kind }) => kind)));
    },
    say: (author, body, after) => talk.hear({ comments: [talk.comment(author, body, after)] }),
    review: (author, state, review = ++id) =>
      talk.hear({ reviews: [{ id: review, author, bot: false, state, submittedAt: talk.wait(60) }] }),
    blockers: () => blockersOf(gateOf(talk, talk.head)),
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
