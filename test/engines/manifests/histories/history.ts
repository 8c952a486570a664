import { seededRandom } from "../../../chaos/random.ts";
import { KINDS, writeSlot, type Slot } from "./kinds.ts";

/** Who else may apply the manifest. The first two do so client-side. */
export const TOOLS = ["kubectl-client-side-apply", "argocd-controller", "kubectl", "kustomize-controller", "helm"];

/** The edits to one object. A seed gives the same ones whichever other seeds run beside it. */
export function startHistory(seed: number) {
  const random = seededRandom(seed);
  const kind = KINDS[seed % KINDS.length];
  const name = `h${seed}`;
  const [git, byHand] = [new Map<Slot, unknown>(), new Map<Slot, unknown>()];
  const [onceHeld, justAdded] = [new Set<Slot>(), new Set<Slot>()];
  const log: string[] = [];
  const some = (slots: Slot[], percent: number) => slots.filter(() => random.chance(percent));
  const note = (who: string, slot: Slot, value) =>
    log.push(`${who}: ${slot.path.join(".")} = ${JSON.stringify(value)}`);
  const commit = (slot: Slot, value) => {
    note("git", slot, value);
    if (value === undefined) git.delete(slot);
    else git.set(slot, value);
    onceHeld.add(slot);
  };

  return {
    name,
    kind,
    git,
    byHand,
    onceHeld,
    log,
    manifest() {
      const object = kind.base(name);
      for (const slot of kind.slots.filter((one) => git.has(one))) writeSlot(object, slot, git.get(slot));
      return object;
    },
    /** Perhaps git gains fields, and another tool applies them. Gives that tool. */
    drawTakeOver(isFirst: boolean): string | undefined {
      justAdded.clear();
      if (!random.chance(isFirst ? 75 : 20)) return undefined;
      const free = kind.slots.filter((slot) => !git.has(slot) && !byHand.has(slot) && (isFirst || !slot.gitOnly));
      const tool = random.pick(TOOLS);
      for (const slot of some(free, isFirst ? 60 : 25)) {
        commit(slot, random.pick(slot.values));
        // Once somebody edits a field of a server-side apply, nothing in the cluster says that it was declared.
        if (TOOLS.indexOf(tool) > 1) justAdded.add(slot);
      }
      log.push(`${tool} applies`);
      return tool;
    },
    drawHandEdits(): [Slot, unknown][] {
      const open = kind.slots.filter((slot) => !slot.gitOnly && !justAdded.has(slot));
      return some(open, 15).map((slot) => {
        // kubectl 1.34 sends an invalid patch for a volume that is gone.
        const value = random.chance(25) && !slot.path.includes("volumes") ? undefined : random.pick(slot.values);
        note("hand", slot, value);
        byHand.set(slot, value);
        return [slot, value];
      });
    },
    /** Git most often touches what was edited by hand: it follows the edit, or drops the field. */
    drawCommit(isFirst: boolean): void {
      for (const slot of kind.slots.filter((one) => random.chance(byHand.has(one) || isFirst ? 45 : 25))) {
        if (git.has(slot) && random.chance(60)) commit(slot, undefined);
        else commit(slot, (random.chance(60) ? byHand.get(slot) : undefined) ?? random.pick(slot.values));
        byHand.delete(slot);
      }
      for (const slot of git.keys()) byHand.delete(slot);
      log.push("Slipway applies");
    },
  };
}
