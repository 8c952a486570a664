import type { Digest } from "../lib/digest.ts";
import { INPUT_RULES, type ObservedInputs } from "../model/inputs.ts";
import type { ClusterRecord } from "../model/ledger.ts";

/* A record's digests are made from its rules and its observed files, so these change only together with them. */

/** The record's digests on its new basis. One that is missing stays as it is. */
export interface NewDigests {
  converged?: Digest;
  parked?: Digest;
  /** The cluster matches this commit too, so the commits before it wait for nobody. */
  since?: string;
}

/** The record was written under older rules for finding inputs. */
export function adoptInputRules(record: ClusterRecord, digests: NewDigests): ClusterRecord {
  return { ...withDigests(record, digests), inputRules: INPUT_RULES };
}

export function learnInputs(record: ClusterRecord, observed: ObservedInputs, digests: NewDigests): ClusterRecord {
  const isEmpty = observed.plan.length + observed.apply.length === 0;
  return { ...withDigests(record, digests), observed: isEmpty ? undefined : observed };
}

function withDigests(record: ClusterRecord, digests: NewDigests): ClusterRecord {
  const { converged, parked, since } = record;
  return {
    ...record,
    since: digests.since ?? since,
    converged: converged && { ...converged, inputs: digests.converged ?? converged.inputs },
    parked: parked && { ...parked, inputs: digests.parked ?? parked.inputs },
  };
}
