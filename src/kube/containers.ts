import { fieldAt, isJsonMap, itemsAt, numberAt, textAt, type JsonMap } from "./json.ts";

/** What a pod's status says of one of its containers. */
export interface ContainerStatus {
  name: string;
  /** It is ready, or has done its work. */
  ready: boolean;
  restarts: number;
  hasProbe: boolean;
  /** While it runs: since when, in milliseconds by its node's clock. */
  startedAt?: number;
  waiting?: { reason: string; message?: string };
  /** How its last run ended. */
  lastExit?: { code: number; reason?: string; message?: string };
  /** Its last run has ended, and no other has begun. */
  isDown: boolean;
}

/** Why a container waits when nothing is wrong with it. */
const STARTING = /^(?:ContainerCreating|PodInitializing)$/;

export function containersOf(pod: JsonMap): ContainerStatus[] {
  const read = (statuses: string, specs: string, policy: unknown) =>
    itemsAt(pod, statuses).map((status) => {
      const spec = itemsAt(pod, specs).find(({ name }) => name === status.name);
      return toContainerStatus(status, spec, (spec?.restartPolicy ?? policy) !== "Always");
    });
  return [
    ...read("status.initContainerStatuses", "spec.initContainers", "OnFailure"),
    ...read("status.containerStatuses", "spec.containers", textAt(pod, "spec.restartPolicy") ?? "Always"),
  ];
}

function toContainerStatus(status: JsonMap, spec: JsonMap | undefined, mayFinish: boolean): ContainerStatus {
  const [waiting, terminated] = [fieldAt(status, "state.waiting"), fieldAt(status, "state.terminated")];
  const ended = terminated ?? fieldAt(status, "lastState.terminated");
  const waitingFor = textAt(waiting, "reason");
  const isDone = mayFinish && numberAt(terminated, "exitCode") === 0;
  return {
    name: textAt(status, "name") ?? "",
    ready: status.ready === true || isDone,
    restarts: numberAt(status, "restartCount") ?? 0,
    hasProbe: Boolean(spec?.readinessProbe ?? spec?.startupProbe),
    startedAt: Date.parse(textAt(status, "state.running.startedAt") ?? "") || undefined,
    waiting: waitingFor ? { reason: waitingFor, message: textAt(waiting, "message") } : undefined,
    lastExit: isJsonMap(ended)
      ? { code: numberAt(ended, "exitCode") ?? 0, reason: textAt(ended, "reason"), message: textAt(ended, "message") }
      : undefined,
    isDown: !isDone && (isJsonMap(terminated) || /^(?:CrashLoopBackOff|RunContainerError)$/.test(waitingFor ?? "")),
  };
}

export function hasTrouble({ ready, lastExit, waiting }: ContainerStatus): boolean {
  return !ready && (lastExit !== undefined || (waiting !== undefined && !STARTING.test(waiting.reason)));
}

/** The container that best explains why the pod is not ready. */
export function findUnreadyContainer(pod: JsonMap): ContainerStatus | undefined {
  const containers = containersOf(pod);
  return containers.find(hasTrouble) ?? containers.find(({ ready }) => !ready);
}

/** It has none of the container's own words, such as its termination message. */
export function describeContainer({ name, ready, waiting, lastExit, restarts }: ContainerStatus): string {
  const message = waiting?.reason === "CrashLoopBackOff" ? undefined : waiting?.message;
  const cause = /^(?:Error|Completed|)$/.test(lastExit?.reason ?? "") ? "" : ` (${lastExit?.reason})`;
  const facts = [
    waiting && [waiting.reason, message].filter(Boolean).join(": "),
    lastExit && `exit code ${lastExit.code}${cause}`,
    restarts > 0 && `${restarts} ${restarts === 1 ? "restart" : "restarts"}`,
  ].filter(Boolean);
  const state = ready ? "has only just started" : "is not ready";
  return `container ${name} ${state}${facts.length > 0 ? `: ${facts.join(", ")}` : ""}`;
}
