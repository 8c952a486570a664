import { PLAN_MARKER } from "../event/glance.ts";
import { revisionIn, textDigest, withDraft, withShown } from "../gate/revisions.ts";
import { gateOf, type Hearing } from "../gate/standing.ts";
import type { Gate } from "../model/approval.ts";
import type { Comment } from "../model/forge.ts";
import { JUST_READ_MS } from "../model/ledger.ts";
import { planComment } from "../report/comment.ts";
import { gateStatus, labelsOf, MANAGED_LABELS } from "../report/gate.ts";
import { hear, threadAt } from "./hearing.ts";
import type { Hub } from "./hub.ts";
import { listen, planCommentIn, prefixAt } from "./listen.ts";
import type { Seat } from "./work.ts";

/** A job summary may have 1 MiB. */
const SUMMARY_LIMIT = 900_000;
const ROUNDS = 5;

export interface Shown {
  gate: Gate;
  /** The current revision's ID. */
  plan?: string;
  /** The comment, with the detail that it has no room for. */
  summary: () => string;
}

/**
 * Makes the comment, status and labels say what the ledger says. Another run may write the ledger or the comment
 * meanwhile, so it ends only when what it wrote is still what the ledger says.
 */
export async function display(hub: Hub, seat: Seat, tip: string, queued?: string): Promise<Shown> {
  const prefix = await prefixAt(hub, tip);
  const stage = seat.kind === "issue" ? "issue" : seat.state === "open" ? "open" : "merged";
  let labels = seat.labels;
  let written: string | undefined;
  // Commands that were given while the old plan was on show are bound to it before it goes.
  let comments = await listen(hub, seat, tip);
  for (let round = 1; ; round++) {
    const hearing = await hear(hub, seat, await hub.ledger.read(round === 1 ? JUST_READ_MS : 0));
    const revision = hearing.thread.revisions.at(-1);
    const gate = gateOf(hearing, seat.state === "open" ? seat.head : undefined);
    const text = { gate, prefix, revision, stage } as const;
    const standings = gate.clusters.map((standing) => ({ ...standing, record: standing.record.id }));
    const state = JSON.stringify([revision?.id, { ...gate, clusters: standings }]);
    if (state === written || round > ROUNDS) {
      return { gate, plan: revision?.id, summary: () => planComment({ ...text, limit: SUMMARY_LIMIT }) };
    }

    if (written !== undefined) comments = await hub.forge.comments(seat.number);
    // This run's idea of the head may be out of date, and then the comment is a newer run's to write.
    const current = seat.state !== "open" || revision?.head === seat.head || (await isHead(hub, seat));
    if (!current) return { gate, plan: revision?.id, summary: () => "" };
    const body = `${planComment(text)}\n${PLAN_MARKER}`;
    const worthSaying = gate.clusters.length + gate.blockers.length > 0;
    if (revision) await write(hub, seat, hearing, { body, revision: revision.id, comments, worthSaying });
    const status = { ...gateStatus(gate, prefix), url: revision?.url };
    if (seat.state === "open" && seat.head) await hub.forge.setStatus(seat.head, status);
    if (queued) await hub.forge.setStatus(queued, status);
    labels = await relabel(hub, { ...seat, labels }, gate, hearing);
    written = state;
  }
}

async function isHead({ forge }: Hub, seat: Seat): Promise<boolean> {
  return (await forge.pull(seat.number)).head === seat.head;
}

interface Text {
  body: string;
  revision: string;
  comments: Comment[];
  worthSaying: boolean;
}

async function write(hub: Hub, seat: Seat, { thread }: Hearing, { body, revision, comments, worthSaying }: Text) {
  const { forge, ledger } = hub;
  const old = planCommentIn(comments, thread);
  if (!old && thread.comment === undefined && !worthSaying) return;
  const twins = comments.filter(
    (one) => one.bot && one !== old && old?.id === thread.comment && revisionIn(thread, one),
  );
  for (const twin of twins) await forge.deleteComment(twin.id);
  if (old && old.id === thread.comment && textDigest(old.body) === textDigest(body)) return;

  await ledger.update(`Draft the comment on #${seat.number}`, (books) => ({
    write: { threads: [withDraft(threadAt(seat, books), body, revision)] },
    result: undefined,
  }));
  const id = old?.id ?? thread.comment;
  const edited = id === undefined ? undefined : await forge.editComment(id, body);
  const comment = edited ?? (await forge.createComment(seat.number, body));
  if (comment.id === thread.comment && thread.shown.at(-1)?.revision === revision) return;

  const winner = await ledger.update(`Show plan ${revision} on #${seat.number}`, (books) => {
    const now = threadAt(seat, books);
    if (now.comment !== thread.comment && now.comment !== comment.id) return { result: now.comment };
    return { write: { threads: [{ ...withShown(now, comment), comment: comment.id }] }, result: comment.id };
  });
  // Two runs each made a comment, and the other one was noted first.
  if (winner === undefined || winner === comment.id) return;
  await forge.deleteComment(comment.id);
  await forge.editComment(winner, body);
}

async function relabel({ forge }: Hub, seat: Seat, gate: Gate, { court: { governance } }: Hearing): Promise<string[]> {
  if (!governance.policy.labels) return seat.labels;
  const files = gate.clusters.flatMap(({ record }) => record.edits.files);
  const wanted = [...new Set([...labelsOf(gate), ...files.flatMap((file) => governance.ownersOf(file).labels)])];
  const add = wanted.filter((label) => !seat.labels.includes(label));
  const remove = seat.labels.filter((label) => MANAGED_LABELS.includes(label) && !wanted.includes(label));
  if (seat.kind === "issue" || add.length + remove.length === 0) return seat.labels;
  await forge.label(seat.number, { add, remove });
  return [...seat.labels.filter((label) => !remove.includes(label)), ...add];
}
