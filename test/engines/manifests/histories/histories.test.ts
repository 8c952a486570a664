/*
 * Plays each seed's history of edits on two objects: one through Slipway, and its twin through `kubectl apply`. All
 * histories move in step, so that they share each plan and each run of kubectl. For other seeds than the first 20:
 * SLIPWAY_HISTORIES=1000 SLIPWAY_FIRST_HISTORY=0 npm test -- test/engines/manifests/histories
 */
import { expect, onTestFinished, test } from "vitest";
import { namespace, yaml } from "../../../support/kube-objects.ts";
import { startKube } from "../../../support/kube.ts";
import { openSpec } from "../stage.ts";
import { startHistory, TOOLS } from "./history.ts";
import { readSlot, WIDGETS, writeSlot } from "./kinds.ts";

const COUNT = Number(process.env.SLIPWAY_HISTORIES ?? 20);
const FIRST = Number(process.env.SLIPWAY_FIRST_HISTORY ?? 0);
const ROUNDS = 5;
const [OURS, TWIN] = ["default", "twin"];

test(`${COUNT} histories of edits end as they do with kubectl apply`, { timeout: 300_000 + COUNT * 3000 }, async () => {
  const kube = await startKube();
  onTestFinished(kube.stop);
  await kube.apply(namespace(TWIN), WIDGETS);
  await expect.poll(() => kube.get("/apis/example.com/v1/widgets")).toBeDefined();
  const [stage] = await openSpec(kube);
  const histories = Array.from({ length: COUNT }, (_, n) => startHistory(FIRST + n));
  expect(histories).not.toEqual([]);

  for (let round = 0; round < ROUNDS; round++) {
    const tools = histories.map((history) => history.drawTakeOver(round === 0));
    const takenBy = (tool) => histories.filter((_, n) => tools[n] === tool);
    await Promise.all([
      applyWith(kube, TOOLS[0], TWIN, TOOLS.flatMap(takenBy)),
      ...TOOLS.map((tool) => applyWith(kube, tool, OURS, takenBy(tool))),
    ]);
    await Promise.all(histories.filter((_, n) => round > 0 || tools[n]).map((history) => editByHand(kube, history)));

    for (const history of histories) history.drawCommit(round === 0);
    await stage.declare(...histories.map((history) => history.manifest()));
    const approved = await stage.readOnlyPlan();
    // This also checks that the next plan is empty.
    const [planned] = await Promise.all([stage.converge(), applyWith(kube, TOOLS[0], TWIN, histories)]);
    expect(stage.uncovered(approved, planned)).toEqual([]);
    expect(planned.notes.join("\n")).not.toMatch(/Not server-validated| keeps /);

    const [ours, twins] = [await listAll(kube, OURS, histories), await listAll(kube, TWIN, histories)];
    for (const history of histories) compare(history, ours.get(history.name), twins.get(history.name));
  }
});

function compare({ name, kind, git, byHand, onceHeld, log }, ours, twin): void {
  for (const slot of kind.slots) {
    const [got, why] = [readSlot(ours, slot), `${name} at ${slot.path.join(".")}, after:\n${log.join("\n")}\n`];
    if (git.has(slot)) {
      expect({ got }, why).toMatchObject({ got: git.get(slot) });
      expect(got, why).toEqual(readSlot(twin, slot));
    } else if (!byHand.has(slot)) expect(got, why).toEqual(slot.byDefault);
    // kubectl is no guide here: with the last declared entry of a map or list, it removes everybody's.
    else if (!onceHeld.has(slot) && /^(?:metadata|data)/.test(slot.path[0])) expect(got, why).toEqual(byHand.get(slot));
  }
}

async function applyWith(kube, tool, space, histories): Promise<void> {
  if (histories.length === 0) return;
  const mode = TOOLS.indexOf(tool) > 1 ? ["--server-side", "--force-conflicts"] : [];
  const args = ["apply", `--namespace=${space}`, `--field-manager=${tool}`, ...mode, "-f", "-"];
  const { code, stderr } = await kube.kubectl(args, yaml(...histories.map((history) => history.manifest())));
  expect(code, stderr).toBe(0);
}

async function editByHand(kube, history): Promise<void> {
  const edits = history.drawHandEdits();
  for (const space of edits.length > 0 ? [OURS, TWIN] : []) {
    const path = `${history.kind.path.replace("*", space)}/${history.name}`;
    const object = await kube.get(path);
    for (const [slot, value] of edits) writeSlot(object, slot, value);
    const { status, body } = await kube.request("PUT", `${path}?fieldManager=kubectl-edit`, object);
    expect(status, body.message).toBe(200);
  }
}

async function listAll(kube, space, histories) {
  const paths = [...new Set(histories.map(({ kind }) => kind.path.replace("*", space)))];
  const lists = await Promise.all(paths.map((path) => kube.get(path)));
  return new Map(lists.flatMap(({ items }) => items.map((object) => [object.metadata.name, object])));
}
