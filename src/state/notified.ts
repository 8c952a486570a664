import type { Notice, NotifiedRecord, NotifiedState } from "../model/notice.ts";

/* The transitions of the record of what `notify-url` has heard. */

export function setNotified({ notified }: NotifiedRecord, cluster: string, states: NotifiedState[]): NotifiedRecord {
  const all = [...notified.filter((one) => one.cluster !== cluster), ...states];
  const keyOf = (one: NotifiedState) => `${one.cluster} ${one.event}`;
  return { notified: all.sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1)) };
}

/** These never arrived, so the next run that finds the same state sends them again. */
export function forgetNotices({ notified }: NotifiedRecord, notices: Notice[]): NotifiedRecord {
  const wasLost = (one: NotifiedState) =>
    notices.some(({ cluster, event }) => cluster === one.cluster && event === one.event);
  return { notified: notified.filter((one) => !wasLost(one)) };
}
