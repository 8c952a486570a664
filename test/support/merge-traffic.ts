// What the run of a merge asks of GitHub, for the tests and benchmarks of scale.
import assert from "node:assert/strict";
import { namesOf } from "./many.ts";

/** A root whose output changes with `version`, so that each merge commits assets. */
export function changingAssets({ clusterFiles }, version: number) {
  return clusterFiles({ a: String(version) }, { more: 'output "a" { value = terraform_data.a.output }\n' });
}

/** Runs the push of a merge. `counted` leaves out the REST requests that were answered with 304. */
export async function trafficOfRun({ github, run }, push) {
  github.takeTraffic();
  const { code, outputs, log } = await run(push);
  assert.deepEqual([code, outputs.result], [0, "applied"], log);
  const notModified = github.requests.filter(({ status }) => status === 304).length;
  const operations = github.requests.map(({ operation }) => operation);
  const traffic = github.takeTraffic();
  return { ...traffic, operations, counted: traffic.rest - notModified };
}

/** Clusters of three `script` stages, each of which has something to apply once. */
export function threeStageClusters({ dir }, count: number) {
  const specs = namesOf(count).map((name) => {
    const stages = ["one", "two", "three"].map((stage) => {
      const mark = `${dir}/${name}-${stage}`;
      return { name: stage, script: { plan: `test -e ${mark} || { echo create; exit 2; }`, apply: `: > ${mark}` } };
    });
    return [`clusters/${name}.slipway.yaml`, JSON.stringify({ name, stages })];
  });
  return Object.fromEntries(specs);
}
