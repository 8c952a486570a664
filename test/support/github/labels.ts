import type { State, Thread } from "./state.ts";

/** GitHub ignores the case of a label's name, so a thread gets a label as the repository already spells it. */
export function addLabels({ threads }: State, thread: Thread, names: string[]): void {
  const known = threads.flatMap(({ labels }) => labels);
  const spelt = names.map((name) => known.find((label) => label.toLowerCase() === name.toLowerCase()) ?? name);
  thread.labels = [...new Set([...thread.labels, ...spelt])];
}
