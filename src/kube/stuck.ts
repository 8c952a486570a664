import { memoize } from "../lib/memoize.ts";
import { containersOf, type ContainerStatus } from "./containers.ts";
import { textAt } from "./json.ts";
import type { KubeObject } from "./object.ts";

/* Tells a rollout that cannot succeed from one that may only be slow. Where that is not known, it is slow. */

/** A kubelet pulls three times in this long. */
const IMAGE_PATIENCE_MS = 30_000;
const CRASH_PATIENCE_MS = 60_000;
/** A kubelet backs off for up to five minutes. Until then, what an old pod says may date from before its fix. */
const LONGEST_BACK_OFF_MS = 6 * 60_000;
/** A pod that was created this shortly before the wait has no past: the apply made it. */
const NEW_POD_MS = 30_000;

const PULL_REFUSED =
  /not ?found|(?:manifest|name) unknown|does not exist|no match(?:ing manifest| for platform)|access denied|unauthorized|forbidden|denied:/i;
const PULL_NEEDS_LOGIN = /access denied|unauthorized|forbidden|denied:/i;
const PULL_MAY_PASS = /too ?many ?requests|rate limit|qps exceeded|quota|time(?:d )?out|no such host|content digest/i;
/** They wait for the pods behind them, so no pod waits for them. */
const NO_DEPENDENCY = /^(?:API)?Service$/;

export interface Rollout {
  address: string;
  kind?: string;
  /** Those of its current revision. */
  pods: KubeObject[];
}

export interface StuckContainer {
  pod: KubeObject;
  container: ContainerStatus;
  fix: string;
  /** Something else that is still on its way, such as a database or a pull secret, could be all that it lacks. */
  mayNeedOthers: boolean;
}

interface ContainerHistory {
  isNew: boolean;
  /** The restarts that prove nothing: those before the wait, or before something else became ready. */
  earlierRestarts: number;
  /** Before Kubernetes 1.32, a back-off does not repeat the error. */
  imageError?: { message: string; since: number };
}

/** For one wait. Give it all that is not ready, at each poll. */
export class StuckFinder {
  readonly #timeoutMs: number;
  readonly #startedAt: number;
  readonly #histories = new Map<string, ContainerHistory>();
  #pending: string[] = [];
  #progressAt: number;

  constructor(timeoutMs: number, now: number) {
    this.#timeoutMs = timeoutMs;
    this.#startedAt = this.#progressAt = now;
  }

  /** By address. */
  find(rollouts: Rollout[], now: number): Map<string, StuckContainer> {
    const addresses = new Set(rollouts.map(({ address }) => address));
    const hasProgressed = this.#pending.some((address) => !addresses.has(address));
    if (hasProgressed) this.#progressAt = now;
    this.#pending = [...addresses];

    const stuck = new Map<string, StuckContainer>();
    for (const { address, kind, pods } of rollouts) {
      const all = pods.flatMap((pod) =>
        containersOf(pod).flatMap((container) => {
          const history = this.#historyOf(pod, container);
          if (hasProgressed) history.earlierRestarts = container.restarts;
          // A Job's controller counts its failures, and says when no retry is left.
          const crashes = kind === "Job" ? undefined : this.#judgeCrashes(container, history, now);
          const verdict = this.#judgeImage(container, history, now) ?? crashes;
          return verdict ? [{ pod, container, ...verdict }] : [];
        }),
      );
      const found = all.find(({ mayNeedOthers }) => !mayNeedOthers) ?? all[0];
      if (found) stuck.set(address, found);
    }
    const isAllStuck = rollouts.every(({ address, kind = "" }) => stuck.has(address) || NO_DEPENDENCY.test(kind));
    return new Map([...stuck].filter(([, { mayNeedOthers }]) => isAllStuck || !mayNeedOthers));
  }

  #historyOf(pod: KubeObject, { name, restarts }: ContainerStatus): ContainerHistory {
    return memoize(this.#histories, `${pod.metadata.uid} ${name}`, () => {
      const isNew = Date.parse(textAt(pod, "metadata.creationTimestamp") ?? "") > this.#startedAt - NEW_POD_MS;
      return { isNew, earlierRestarts: isNew ? 0 : restarts };
    });
  }

  #judgeImage({ waiting }: ContainerStatus, history: ContainerHistory, now: number) {
    const fix = "Check the image's name and tag, that it was pushed, and that the pod may pull it.";
    const { reason = "", message = "" } = waiting ?? {};
    if (reason === "InvalidImageName") return { fix, mayNeedOthers: false };
    if (reason === "CreateContainerConfigError" && message.includes("runAsNonRoot"))
      return { fix: "Set `runAsUser` to a user other than root.", mayNeedOthers: false };

    const isPull = /^(?:ErrImagePull|ImagePullBackOff)$/.test(reason);
    // An image's name could hold any of the words.
    const words = message.replace(/\\?"[^"]*"|\S*\/\S*/g, "");
    const isRefused =
      reason === "ErrImageNeverPull" || (isPull && PULL_REFUSED.test(words) && !PULL_MAY_PASS.test(words));
    const saysNothing = reason === "ImagePullBackOff" && /^(?:Back-off pulling image)?\s*$/.test(words);
    if (isRefused) history.imageError = { message: words, since: history.imageError?.since ?? now };
    else if (!saysNothing) history.imageError = undefined;
    if (!history.imageError) return undefined;

    const mayNeedOthers = PULL_NEEDS_LOGIN.test(history.imageError.message);
    const hadProgress = mayNeedOthers && this.#progressAt > history.imageError.since;
    const patience =
      history.isNew && !hadProgress ? Math.min(IMAGE_PATIENCE_MS, this.#timeoutMs / 2) : LONGEST_BACK_OFF_MS;
    return now - history.imageError.since >= patience ? { fix, mayNeedOthers } : undefined;
  }

  #judgeCrashes({ isDown, restarts }: ContainerStatus, { earlierRestarts }: ContainerHistory, now: number) {
    const [fresh, waited, half] = [restarts - earlierRestarts, now - this.#progressAt, this.#timeoutMs / 2];
    const isLoop =
      (restarts >= 5 && fresh >= 2 && waited >= CRASH_PATIENCE_MS) || (restarts >= 3 && fresh >= 1 && waited >= half);
    const fix = "Fix what makes the container exit. If it lacked something that is there now, retry.";
    return isDown && isLoop ? { fix, mayNeedOthers: true } : undefined;
  }
}
