import * as z from "zod";
import type { Comment } from "../model/forge.ts";
import { Problem } from "../model/problem.ts";
import { isOwnEvent } from "./own-event.ts";
import { findPlannedHead } from "./planned-head.ts";

/** Why a run started. It only says where to look: what to do is worked out from GitHub, git and the ledger. */
export type Trigger =
  /**
   * `dependabot`: it started the run, which therefore has no secrets, and whose code no person has looked at.
   * `head`: the commit that will most likely be planned.
   */
  | { kind: "pull" | "closed"; number: number; readOnly: boolean; dependabot?: boolean; head?: string }
  | { kind: "review"; number: number; readOnly: boolean; reviewer?: string }
  | { kind: "comment"; number: number; onPull: boolean; comment: Comment; edited: boolean; commentCount?: number }
  | { kind: "queue"; number: number; commit: string }
  | { kind: "push"; push: Push }
  | { kind: "sweep"; by?: string }
  | { kind: "nothing"; why: string };

export interface Push {
  /** Absent when the push created the branch. */
  before?: string;
  after: string;
  by: string;
  forced: boolean;
}

const DEPENDABOT = "dependabot[bot]";

const login = z.string().transform((name) => name.toLowerCase());
const user = z.object({ login, type: z.string().optional() });
const time = z.string().transform((text) => Date.parse(text));
const repo = z.object({ full_name: z.string() }).nullish();

const PULL_EVENT = z.object({
  action: z.string().optional(),
  changes: z.object({ base: z.unknown().optional() }).nullish(),
  review: z.object({ user: user.nullish() }).optional(),
  sender: user.optional(),
  pull_request: z.object({
    number: z.number(),
    user: user.nullish(),
    head: z.object({ repo }),
    base: z.object({ repo }),
  }),
});
const COMMENT_EVENT = z.object({
  action: z.string(),
  issue: z.object({ number: z.number(), pull_request: z.unknown().optional(), comments: z.number().optional() }),
  comment: z.object({ id: z.number(), user, body: z.string(), created_at: time, updated_at: time }),
});
const MERGE_GROUP_EVENT = z.object({
  merge_group: z.object({ head_sha: z.string(), head_ref: z.string(), base_ref: z.string() }),
});
const PUSH_EVENT = z.object({
  ref: z.string(),
  before: z.string(),
  after: z.string(),
  forced: z.boolean().default(false),
  sender: user,
});
const DISPATCH_EVENT = z.object({ sender: user.optional() });

export function parseTrigger(name: string, payload: unknown, defaultBranch: string): Trigger {
  const read = <T>(schema: z.ZodType<T>): T => {
    const parsed = schema.safeParse(payload, { jitless: true });
    if (parsed.success) return parsed.data;
    const fields = parsed.error.issues.map(({ path }) => path.join(".")).join(", ");
    throw new Problem({
      what: `The ${name} event is missing ${fields}.`,
      fix: "Check that GITHUB_EVENT_PATH points to the event as GitHub sent it.",
    });
  };
  const otherBranch: Trigger = { kind: "nothing", why: `Slipway acts only on ${defaultBranch}.` };
  if (isOwnEvent(name, payload)) return { kind: "nothing", why: "Slipway's own assets started this run." };

  switch (name) {
    case "pull_request":
    case "pull_request_target":
    case "pull_request_review": {
      const { action, changes, review, pull_request: pull, sender } = read(PULL_EVENT);
      const { number } = pull;
      const isTarget = name === "pull_request_target";
      const fork = !isTarget && pull.head.repo?.full_name !== pull.base.repo?.full_name;
      // Under `pull_request_target`, GitHub withholds the secrets by the author, whoever acts.
      const dependabot = sender?.login === DEPENDABOT || (isTarget && pull.user?.login === DEPENDABOT);
      const readOnly = fork || dependabot;
      if (name === "pull_request_review") return { kind: "review", number, readOnly, reviewer: review?.user?.login };
      if (action === "edited" && !changes?.base) return { kind: "nothing", why: "Only its title or text was edited." };
      if (action === "closed") return { kind: "closed", number, readOnly, dependabot: sender?.login === DEPENDABOT };
      return { kind: "pull", number, readOnly, dependabot, head: findPlannedHead(name, payload, defaultBranch) };
    }
    case "issue_comment": {
      const { action, issue, comment } = read(COMMENT_EVENT);
      const { id, user: by, body, created_at: createdAt, updated_at: updatedAt } = comment;
      return {
        kind: "comment",
        number: issue.number,
        onPull: Boolean(issue.pull_request),
        comment: { id, author: by.login, bot: by.type === "Bot", body, createdAt, updatedAt },
        edited: action === "edited" || updatedAt !== createdAt,
        commentCount: issue.comments,
      };
    }
    case "merge_group": {
      const { head_sha: commit, head_ref: ref, base_ref: base } = read(MERGE_GROUP_EVENT).merge_group;
      if (base.replace(/^refs\/heads\//, "") !== defaultBranch) return otherBranch;
      const number = /\/pr-(\d+)-[0-9a-f]+$/.exec(ref)?.[1];
      if (number) return { kind: "queue", number: Number(number), commit };
      throw new Problem({
        what: `The merge group ${ref} names no pull request.`,
        fix: "Take the pull request out of the queue and add it again.",
      });
    }
    case "push": {
      const { ref, before, after, forced, sender } = read(PUSH_EVENT);
      if (ref !== `refs/heads/${defaultBranch}`) return otherBranch;
      if (sender.login === DEPENDABOT) {
        const next = "Comment /apply on its pull request, or leave it to the next push or scheduled run.";
        return { kind: "nothing", why: `A run that Dependabot started has no secrets, so it runs no engine. ${next}` };
      }
      return {
        kind: "push",
        push: { before: /^0+$/.test(before) ? undefined : before, after, forced, by: sender.login },
      };
    }
    case "schedule":
      return { kind: "sweep" };
    case "workflow_dispatch":
      return { kind: "sweep", by: read(DISPATCH_EVENT).sender?.login };
    default:
      throw new Problem({
        what: `Slipway does not run on ${name} events.`,
        fix: "Remove that event from the workflow's `on`. The README has an example workflow.",
      });
  }
}
