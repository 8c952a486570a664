import type { Host } from "../model/host.ts";
import type { ActionContext } from "./action-context.ts";

type PushKind = Parameters<NonNullable<ActionContext["waitForOthers"]>>[0];

/** No push waits longer than this, and none waits for a cluster that has been busy for longer. */
const MAX_WAIT_MS = 10_000;

interface Member {
  busySince: number;
}

interface Waiter {
  member: Member;
  push: PushKind;
  since: number;
  resume: () => void;
}

/**
 * Keeps clusters that are applied side by side in step. One that is about to push waits for the others to get that far,
 * and what is then written together is one commit. It only ever delays a write, and so what comes after the write.
 */
export class Lockstep {
  private readonly members = new Set<Member>();
  private waiters: Waiter[] = [];
  private cancelTimer?: () => void;

  constructor(private readonly host: Pick<Host, "clock" | "signal">) {}

  async run<T>(context: ActionContext, work: (context: ActionContext) => Promise<T>): Promise<T> {
    const { clock, signal } = this.host;
    const member = { busySince: clock.now() };
    const release = () => this.release();
    const waitForOthers = (push: PushKind) =>
      new Promise<void>((resume) => {
        this.waiters.push({ member, push, since: clock.now(), resume });
        release();
      });
    const update: ActionContext["ledger"]["update"] = (message, decide) =>
      waitForOthers("ledger").then(() => context.ledger.update(message, decide));
    this.members.add(member);
    signal.addEventListener("abort", release);
    try {
      return await work({ ...context, waitForOthers, ledger: { ...context.ledger, update } });
    } finally {
      signal.removeEventListener("abort", release);
      this.members.delete(member);
      release();
    }
  }

  private release(): void {
    const { clock, signal } = this.host;
    this.cancelTimer?.();
    const [oldest] = this.waiters;
    if (!oldest) return;
    const now = clock.now();
    const busy = [...this.members].filter((member) => this.waiters.every((waiter) => waiter.member !== member));
    const leftMs = Math.min(oldest.since, Math.max(...busy.map(({ busySince }) => busySince))) + MAX_WAIT_MS - now;
    if (leftMs > 0 && !signal.aborted) {
      this.cancelTimer = clock.after(leftMs, () => this.release());
      return;
    }
    // Assets come last in an apply, so holding them back brings clusters that are out of step together again.
    const isOverdue = now - oldest.since >= MAX_WAIT_MS;
    const push = !isOverdue && this.waiters.some((waiter) => waiter.push === "ledger") ? "ledger" : oldest.push;
    for (const { member, resume } of this.waiters.filter((waiter) => waiter.push === push)) {
      member.busySince = now;
      resume();
    }
    this.waiters = this.waiters.filter((waiter) => waiter.push !== push);
    this.release();
  }
}
