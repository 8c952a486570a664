import { memoize } from "../lib/memoize.ts";
import type { Diagnostic } from "../model/diagnostic.ts";
import type { Redactor } from "../model/secrets.ts";
import { systemClock } from "../system/clock.ts";
import { withSignal, type KubeClient } from "./client.ts";
import {
  containersOf,
  describeContainer,
  findUnreadyContainer,
  hasTrouble,
  type ContainerStatus,
} from "./containers.ts";
import { clip, gatherEvidence } from "./evidence.ts";
import { textAt } from "./json.ts";
import { qualifiedKind, type KubeObject } from "./object.ts";
import { createPodFinder, type WorkloadPods } from "./pods.ts";
import { whyPodNotReady } from "./readiness.ts";
import type { NotReady } from "./status.ts";
import { StuckFinder } from "./stuck.ts";

/** A container with no probe is "ready" from its start until it crashes, so it must stay up for a while. */
const SETTLE_MS = 10_000;
const MAX_REPORTED = 20;
const MAX_WITH_EVIDENCE = 5;
const MAX_REASON_LENGTH = 480;
const EVIDENCE_MS = 20_000;
/** After a cancel, the runner leaves little time. */
const EVIDENCE_AFTER_ABORT_MS = 5000;

export interface WatchOptions {
  /** The attempt's. A short one also shortens the patience with a container. */
  timeoutMs: number;
  secrets: Redactor;
}

/** An object, and what its own status says. */
export interface ObservedObject {
  address: string;
  object?: KubeObject;
  notReady?: NotReady;
}

/** The pod that explains why its workload is not ready. */
interface Culprit {
  pod: KubeObject;
  container?: ContainerStatus;
}

export interface UnreadyObject extends NotReady {
  address: string;
  object?: KubeObject;
  culprit?: Culprit;
  /** Set when a pod of it cannot come up, though the object itself has not failed. */
  fix?: string;
}

/** Looks behind objects, at their pods, over the polls of one wait. */
export class PodWatch {
  readonly #client: KubeClient;
  readonly #options: WatchOptions;
  readonly #stuck: StuckFinder;
  readonly #firstSeen = new Map<string, number>();
  /** By address. A Job or a hook may take its failed pod with it, so what that said is read at once. */
  readonly #lastFailures = new Map<string, { run: string; culprit: Culprit; evidence: string }>();

  constructor(client: KubeClient, options: WatchOptions) {
    this.#client = client;
    this.#options = options;
    this.#stuck = new StuckFinder(options.timeoutMs, systemClock.now());
  }

  /** Gives those that are not ready, each with the reason that its pods add. */
  async check(observed: ObservedObject[]): Promise<UnreadyObject[]> {
    const wanted = observed.filter(({ object, notReady }) => notReady ?? object?.kind !== "Job");
    const findPods = createPodFinder(
      this.#client,
      wanted.flatMap(({ object }) => object ?? []),
    );
    const withPods = await Promise.all(
      wanted.map(async (one) => ({
        ...one,
        pods: one.object ? await findPods(one.object) : { current: [], others: [] },
      })),
    );
    const unready = withPods.flatMap(({ notReady, ...one }) => {
      const culprit = (notReady && findCulprit(one.pods)) ?? this.#findUnsettled(one.pods.current);
      return (notReady ?? culprit) ? [{ ...one, notReady, culprit }] : [];
    });
    const rollouts = unready.map(({ address, object, pods }) => ({
      address,
      kind: object && qualifiedKind(object),
      pods: pods.current,
    }));
    const stuck = this.#stuck.find(rollouts, systemClock.now());
    await Promise.all(unready.slice(0, MAX_WITH_EVIDENCE).map((one) => this.#keepFailure(one)));

    return unready.map(({ address, object, notReady, ...found }) => {
      const fix = notReady?.failed ? undefined : stuck.get(address)?.fix;
      const culprit =
        stuck.get(address) ??
        found.culprit ??
        (notReady?.failed ? this.#lastFailures.get(address)?.culprit : undefined);
      const reason = clip(this.#options.secrets.redact(describe(object, notReady, culprit)), MAX_REASON_LENGTH);
      return { address, object, culprit, reason, fix, failed: notReady?.failed === true || fix !== undefined };
    });
  }

  /** Names those that have failed or, if none has, those that are not ready. It also works after an abort. */
  async explain(unready: UnreadyObject[]): Promise<Diagnostic[]> {
    const broken = unready.filter(({ failed }) => failed);
    const troubled = ({ culprit }: UnreadyObject) =>
      Number(culprit?.container !== undefined && hasTrouble(culprit.container));
    const all = broken.length > 0 ? broken : unready.toSorted((a, b) => troubled(b) - troubled(a));
    const diagnostics = await Promise.all(
      all.slice(0, MAX_REPORTED).map(async (one, index): Promise<Diagnostic> => {
        const { address, reason, failed, fix } = one;
        const source = index < MAX_WITH_EVIDENCE && (await this.#evidenceOf(one));
        const state = fix ? "cannot become ready" : failed ? "has failed" : "is not ready";
        const summary = `${address} ${state}: ${reason}`;
        return {
          summary,
          address,
          class: failed ? "permanent" : "timeout",
          ...(source && { source }),
          ...(fix && { fix }),
        };
      }),
    );
    const more = all.length - MAX_REPORTED;
    return more > 0 ? [...diagnostics, { summary: `${more} more are not ready.`, class: "timeout" }] : diagnostics;
  }

  #findUnsettled(pods: KubeObject[]): Culprit | undefined {
    const [now, settleMs] = [systemClock.now(), Math.min(SETTLE_MS, this.#options.timeoutMs / 10)];
    const isUnsettled = ({ pod, container: { name, isDown, hasProbe, restarts, startedAt } }: Required<Culprit>) => {
      if (isDown) return true;
      if (startedAt === undefined || (hasProbe && restarts === 0)) return false;
      // The node's clock may be ahead of this one.
      const firstSeen = memoize(this.#firstSeen, `${pod.metadata.uid} ${name} ${restarts}`, () => now);
      return now - Math.min(startedAt, firstSeen) < settleMs;
    };
    const running = pods.filter((pod) => textAt(pod, "status.phase") === "Running");
    // Every container is looked at, so that their times all begin now.
    return running.flatMap((pod) => containersOf(pod).map((container) => ({ pod, container }))).filter(isUnsettled)[0];
  }

  async #keepFailure(one: Pick<UnreadyObject, "address" | "object" | "culprit">): Promise<void> {
    const { address, object, culprit } = one;
    if (!/^(?:Job|Pod)$/.test(object?.kind ?? "") || !culprit?.container?.isDown) return;
    const [run, evidence] = [runOf(culprit), await this.#evidenceOf(one)];
    this.#lastFailures.set(address, { run, culprit, evidence });
  }

  async #evidenceOf({
    address,
    object,
    culprit,
  }: Pick<UnreadyObject, "address" | "object" | "culprit">): Promise<string> {
    const kept = this.#lastFailures.get(address);
    if (culprit && kept?.run === runOf(culprit)) return kept.evidence;
    const subject = culprit?.pod ?? object;
    const ms = this.#client.signal.aborted ? EVIDENCE_AFTER_ABORT_MS : EVIDENCE_MS;
    const client = withSignal(this.#client, AbortSignal.timeout(ms));
    return subject ? gatherEvidence(client, subject, culprit?.container, this.#options.secrets) : "";
  }
}

function findCulprit({ current, others }: WorkloadPods): Culprit | undefined {
  const unready = (pods: KubeObject[]) =>
    pods.filter((pod) => whyPodNotReady(pod)).map((pod) => ({ pod, container: findUnreadyContainer(pod) }));
  const candidates = unready(current);
  return candidates.find(({ container }) => container && hasTrouble(container)) ?? candidates[0] ?? unready(others)[0];
}

function runOf({ pod, container }: Culprit): string {
  return `${pod.metadata.uid} ${container?.name} ${container?.restarts}`;
}

function describe(
  object: KubeObject | undefined,
  notReady: NotReady | undefined,
  culprit: Culprit | undefined,
): string {
  if (!culprit) return notReady?.reason ?? "";
  const { pod, container } = culprit;
  const why = container ? describeContainer(container) : (whyPodNotReady(pod)?.reason ?? "");
  return pod === object ? why : [notReady?.reason, `pod ${pod.metadata.name}: ${why}`].filter(Boolean).join("; ");
}
