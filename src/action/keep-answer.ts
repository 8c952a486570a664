import type { Clock } from "../model/clock.ts";

/** Loading takes a fraction of this. After a longer stall, the question is asked again. */
const USABLE_MS = 2000;

/** The first question about `subject` gets this answer, or its error, and no later one does. */
export function keepAnswer<Subject, T>(
  subject: Subject,
  answer: Promise<T>,
  clock: Clock,
): (asked: Subject) => Promise<T> | undefined {
  answer.catch(() => undefined);
  const askedAt = clock.now();
  let isTaken = false;
  return (asked) => {
    if (asked !== subject || isTaken) return undefined;
    isTaken = true;
    return clock.now() - askedAt < USABLE_MS ? answer : undefined;
  };
}
