/** Like `Promise.all`, but nothing is left running when it throws, and it throws the error of the first in the list. */
export async function allInOrder<T extends unknown[] | []>(tasks: T): Promise<{ [K in keyof T]: Awaited<T[K]> }> {
  for (const settled of await Promise.allSettled(tasks)) if (settled.status === "rejected") throw settled.reason;
  return Promise.all(tasks);
}
