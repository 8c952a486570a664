import type { Digest } from "../lib/digest.ts";
import type { ThreadRecord } from "./thread.ts";

export type NoticeEvent = "failed" | "blocked" | "drift" | "emergency";

/** A message for `notify-url`. It holds no secret. */
export interface Notice {
  event: NoticeEvent;
  cluster: string;
  /** Slipway's own words, which follow the cluster's name. */
  headline: string;
  /** Plain text, which may quote a user or an engine. */
  detail: string;
  /** Where people read the rest. Without one, that is the run. */
  thread?: Pick<ThreadRecord, "number" | "kind">;
}

export interface Notifier {
  /** Returns at once, and never throws. */
  send(notice: Notice): void;
  /** Waits a moment for what is under way, and gives the notices that are known not to have arrived. */
  finish(): Promise<Notice[]>;
}

/** A state of a cluster that `notify-url` has heard of. `occasion` tells it from an earlier one of the same event. */
export interface NotifiedState {
  cluster: string;
  event: NoticeEvent;
  occasion: Digest;
}

/** It is apart from the clusters' records, because a cluster can fail for having none that can be read. */
export interface NotifiedRecord {
  notified: NotifiedState[];
}
