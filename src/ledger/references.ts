import type { FreezeRecord } from "../model/freeze.ts";
import type { ClusterRecord, DashboardRecord } from "../model/ledger.ts";
import type { NotifiedRecord } from "../model/notice.ts";
import type { ThreadRecord } from "../model/thread.ts";
import { damaged, decode } from "./encoding.ts";
import type { RecordFormat } from "./schema.ts";

const COMMIT = /^[\da-f]{40}(?:[\da-f]{24})?$/;

export type StoredRecord = ClusterRecord | ThreadRecord | FreezeRecord | DashboardRecord | NotifiedRecord;

/** Like `decode`, but a record is also damaged if what it names could be no commit or plan. */
export function readRecord<R extends StoredRecord, Key>(
  format: RecordFormat<R, Key>,
  key: Key,
  text: string,
  location: string,
): R {
  const record = decode(format, key, text, location);
  const why = findBadReference(record);
  if (why) throw damaged(format.pathOf(key), location, why);
  return record;
}

function findBadReference(record: StoredRecord): string | undefined {
  if (!("name" in record) && !("number" in record)) return undefined;
  const isThread = "revisions" in record && "number" in record;
  const commits: unknown[] = isThread
    ? [record.policyAt, ...record.revisions.map(({ head }) => head)]
    : [
        record.since,
        record.archive?.commit,
        record.reservation?.base,
        record.reservation?.head,
        record.preview?.code?.base,
        record.preview?.code?.head,
      ];
  const short = commits.find((commit) => commit !== undefined && !(typeof commit === "string" && COMMIT.test(commit)));
  if (short !== undefined) return `${JSON.stringify(short)} is not the full ID of a commit`;
  const plans = isThread
    ? [...record.revisions.flatMap((one) => one.plans), ...record.approvals.map(({ plan }) => plan)]
    : [];
  // Plans are looked up in a plain object, which has such names as `constructor` of its own accord.
  const inherited = plans.find((id) => id in Object.prototype);
  return inherited && `"${inherited}" is not the ID of a plan`;
}
