import { changeKey, type Change } from "../../model/change.ts";
import type { OnChange } from "../../model/engine.ts";
import type { TerraformEvent } from "./diagnostics.ts";
import { memberOf } from "./json.ts";
import type { ChangeWithSource } from "./plan-changes.ts";

/** A planned change, in the terms of the engine's events. It is written to a file for the post step. */
export interface ExpectedChange {
  key: string;
  address: string;
  /** The operations that make it up. A move, an import and a forget have none. */
  steps: string[];
  /** It is in the state as soon as any of the apply is. */
  immediate?: boolean;
  /** It is done once its object has left the state. */
  forgets?: boolean;
  /** The `id` of the object that exists, which tells a deposed object's deletion from its successor's. */
  id?: string;
}

export interface ApplyOperation {
  change: ExpectedChange;
  action: string;
  state: "waiting" | "running" | "done" | "failed";
  /** A provisioner began while it ran. */
  provisioned?: boolean;
}

export function listExpectedChanges(resourceChanges: ChangeWithSource[], changes: Change[]): ExpectedChange[] {
  const resources = resourceChanges.map(({ change, source }): ExpectedChange => {
    const id = memberOf(source.change.before, "id");
    return {
      key: changeKey(change),
      address: change.address,
      steps: source.change.actions.filter((action) => action !== "no-op" && action !== "forget"),
      immediate: change.action === "move" || change.action === "import",
      forgets: change.action === "forget",
      id: typeof id === "string" ? id : undefined,
    };
  });
  const invoked = changes
    .filter(({ action }) => action === "invoke")
    .map(({ address }) => ({ key: address, address: address.replace(/ \(\d+\)$/, ""), steps: ["invoke"] }));
  return [...resources, ...invoked];
}

/** Follows an apply's events. A change is completed only when each of its steps is known to be. */
export class ApplyProgressTracker {
  readonly started = new Set<string>();
  readonly completed = new Set<string>();
  readonly createdIds: string[] = [];
  private readonly steps = new Map<string, ApplyOperation[]>();
  /** By address: how many of its running steps have succeeded. */
  private readonly ended = new Map<string, number>();
  private readonly onChange: OnChange | undefined;

  constructor(expected: ExpectedChange[], onChange?: OnChange) {
    this.onChange = onChange;
    for (const change of expected) {
      const steps = change.steps.map((action): ApplyOperation => ({ change, action, state: "waiting" }));
      this.steps.set(change.address, [...(this.steps.get(change.address) ?? []), ...steps]);
    }
  }

  handleEvent({ type = "", hook }: TerraformEvent): void {
    const [, kind, moment] = /^(apply|action|provision)_(start|complete|errored)$/.exec(type) ?? [];
    const address = typeof hook?.action === "object" ? hook.action.addr : hook?.resource?.addr;
    const steps = this.steps.get(address ?? "");
    if (!kind || !address || !steps) return;
    if (type === "apply_complete" && hook?.action === "create" && hook.id_value) this.createdIds.push(hook.id_value);
    const running = steps.filter((step) => step.state === "running");
    // With several steps running at one address, nothing tells which of them an event is about.
    const only = running.length === 1 ? running[0] : undefined;
    if (kind === "provision") {
      if (only) only.provisioned = true;
    } else if (moment === "start")
      this.start(steps, typeof hook?.action === "string" ? hook.action : "invoke", hook?.id_value);
    else if (moment === "complete") this.end(address, steps);
    else {
      if (only) only.state = "failed";
      this.onChange?.(address, "failed");
    }
  }

  /** In the order of the plan. */
  operationsOf(change: ExpectedChange): ApplyOperation[] {
    return (this.steps.get(change.address) ?? []).filter((step) => step.change === change);
  }

  complete(change: ExpectedChange): void {
    if (this.completed.has(change.key)) return;
    this.begin(change);
    this.completed.add(change.key);
    this.onChange?.(change.address, "completed");
  }

  private begin(change: ExpectedChange): void {
    if (this.started.has(change.key)) return;
    this.started.add(change.key);
    this.onChange?.(change.address, "started");
  }

  private start(steps: ApplyOperation[], action: string, id: string | undefined): void {
    const waiting = steps.filter((step) => step.state === "waiting");
    const alike = waiting.filter((step) => step.action === action);
    // Some versions call a step of a replacement by the name of the whole.
    const step =
      alike.find(({ change }) => change.id === id) ?? alike[0] ?? (action === "replace" ? waiting[0] : undefined);
    if (!step) return;
    step.state = "running";
    this.begin(step.change);
  }

  /** The event does not say which of an address's objects it is about, so steps that overlap end together. */
  private end(address: string, steps: ApplyOperation[]): void {
    const running = steps.filter((step) => step.state === "running");
    const ended = (this.ended.get(address) ?? 0) + 1;
    this.ended.set(address, ended < running.length ? ended : 0);
    if (ended < running.length) return;
    for (const step of running) step.state = "done";
    for (const { change } of running) {
      if (steps.every((step) => step.change !== change || step.state === "done")) this.complete(change);
    }
  }
}
