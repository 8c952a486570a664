import { expect } from "vitest";

export function expectResult({ code, outputs, log }, result: string, exitCode = 0) {
  expect({ code, result: outputs.result }, log).toEqual({ code: exitCode, result });
}

export function expectConverged(record) {
  expect(record.converged).toBeDefined();
  for (const key of ["lock", "inFlight", "unfinished", "parked", "needsPerson", "toUnlock", "drifted", "phase"]) {
    expect(record).not.toHaveProperty(key);
  }
}

/** The changes that were journalled as done since `before` was read. */
export const doneSince = (before, { journal }) =>
  journal
    .filter(({ seq, done }) => seq > before.seq && done)
    .map(({ action, address }) => `${action} ${address.replace("terraform_data.", "")}`)
    .sort();
