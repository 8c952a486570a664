import { setImmediate as settle } from "node:timers/promises";

/** Time that passes only when a test says so. */
export function manualClock() {
  let now = 0;
  const timers = new Set<{ at: number; fire(): void }>();
  return {
    now: () => now,
    random: () => 0.5,
    pending: () => timers.size,
    after(ms: number, fire: () => void) {
      const timer = { at: now + ms, fire };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    async pass(ms: number) {
      const end = now + ms;
      for (;;) {
        await settle();
        const [next] = [...timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at);
        now = next?.at ?? end;
        if (!next) return;
        timers.delete(next);
        next.fire();
      }
    },
  };
}
