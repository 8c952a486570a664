/** A figure and its limit. Each is a ratio against a baseline of the same run, or an amount of memory. */
export function atMost(what, value, limit, detail = "") {
  return { what, value, limit, detail };
}

export function median(values) {
  return [...values].sort((a, b) => a - b)[Math.floor(values.length / 2)];
}

export async function timed(act) {
  const began = performance.now();
  await act();
  return performance.now() - began;
}

/** Takes turns between the contenders, so that a change in the machine's load falls on all. Gives median times. */
export async function race(rounds, contenders) {
  const times = contenders.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, act] of contenders.entries()) times[index].push(await timed(act));
  }
  return times.map(median);
}
