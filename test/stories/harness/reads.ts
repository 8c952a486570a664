import type { Repo } from "../../../src/model/repo.ts";
import type { Cloud } from "./cloud.ts";

/** The files that each plan and each apply is seen to read. With `unavailable`, the file system does not show it. */
export class Reads {
  plan: string[] = [];
  apply: string[] = [];
  unavailable = false;

  watching(repo: Repo, { calls }: Cloud): Repo {
    const watchReads = async () => {
      let taken = calls.length;
      const takeReads = async () => calls.slice(taken, (taken = calls.length)).flatMap(({ call }) => this[call]);
      return this.unavailable ? undefined : takeReads;
    };
    return { ...repo, checkout: async (commit, name) => ({ ...(await repo.checkout(commit, name)), watchReads }) };
  }
}
