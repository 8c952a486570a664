// What a release's CLI left behind, in the hands of the current one.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { git } from "../support/git.ts";
import { configMap, yaml } from "../support/kube-objects.ts";
import { startKube } from "../support/kube.ts";
import { writeFiles } from "../support/temp.ts";
import { loadCliScene, readJson, releases } from "./support/snapshot.ts";

const CONFIG_MAPS = (namespace = "default") => `/api/v1/namespaces/${namespace}/configmaps`;

describe.each(releases())("after an upgrade from $commit", ({ story }) => {
  test("a plan file is applied, once", async () => {
    const { cli, dir, backend, steps } = await loadCliScene(story("plan-file"));
    const apply = () => cli("apply", "--plan", story("plan-file", "plan.json"));
    const [before, folders] = [backend.states.prod, readdirSync(join(dir, "prod", "assets"))];

    const { code, stderr } = await apply();
    expect(code, stderr).toBe(0);
    expect(backend.inputs()).toEqual({ size: "2", added: "added" });
    expect(readdirSync(join(dir, "prod", "assets"))).toEqual(folders);

    // The same changes are needed again, and the file is used up.
    backend.states.prod = before;
    expect((await apply()).code).toBe(3);
    expect([backend.states.prod, steps.runs("added").length]).toEqual([before, 1]);
  });

  test("an inventory is read, and prunes what git dropped and nothing else", async () => {
    const kube = await startKube();
    onTestFinished(kube.stop);
    const options = { env: { CLUSTER: kube.kubeconfig }, tools: ["kubernetes"] };
    const { cli, dir, recordFile } = await loadCliScene(story("inventory"), options);
    const inventory = await restoreCluster(kube, story("inventory"), recordFile());
    await kube.apply(configMap("somebody-elses", { size: "1" }));
    const apply = async () => {
      const { code, stdout, stderr } = await cli("apply", "--yes", "--json");
      expect(code, stdout + stderr).toBe(0);
      return JSON.parse(stdout).clusters[0].stages[0].changes.map(({ action, address }) => `${action} ${address}`);
    };

    expect(JSON.parse((await cli("status", "--json")).stdout).clusters).toMatchObject([{ state: "applied" }]);
    expect(await apply()).toEqual([]);
    expect(git(dir, ["status", "--porcelain"])).toBe("");

    await writeFiles(dir, { "addons/dropped.yaml": null, "addons/kept.yaml": yaml(configMap("kept", { size: "1" })) });
    expect((await apply()).sort()).toEqual(["delete ConfigMap/default/dropped", "update ConfigMap/default/kept"]);
    const { items } = await kube.get(CONFIG_MAPS());
    expect(items.map(({ metadata, data }) => [metadata.name, data])).toEqual([
      ["kept", { size: "1" }],
      ["somebody-elses", { size: "1" }],
    ]);
    const inventories = await kube.get(`${CONFIG_MAPS("kube-system")}?labelSelector=slipway/inventory`);
    expect(inventories.items.map(({ metadata }) => metadata.name)).toEqual([inventory]);
  });
});

/**
 * Creates the recorded objects, with their field managers, and gives the inventory's name. An API server chooses every
 * uid itself, so the new ones take the place of the recorded ones in the inventory and in the ledger.
 */
async function restoreCluster(kube, folder: string, recordFile: string): Promise<string> {
  const create = async ({ metadata: { name, namespace, labels, annotations, managedFields }, data }) => {
    const [{ manager, operation }] = managedFields;
    const object = { apiVersion: "v1", kind: "ConfigMap", metadata: { name, labels, annotations }, data };
    const [path, query] = [CONFIG_MAPS(namespace), `?fieldManager=${manager}`];
    const { status, body } =
      operation === "Apply"
        ? await kube.request("PATCH", `${path}/${name}${query}`, object, "application/apply-patch+yaml")
        : await kube.request("POST", path + query, object);
    expect(status, body.message).toBe(201);
    return body.metadata;
  };
  const { uid, configMaps } = readJson(folder, "cluster.json");
  let inventory = readFileSync(join(folder, "inventory.json"), "utf8");
  for (const recorded of configMaps) {
    inventory = inventory.replace(recorded.metadata.uid.slice(0, 8), (await create(recorded)).uid.slice(0, 8));
  }
  const { metadata } = await kube.get("/api/v1/namespaces/kube-system");
  writeFileSync(recordFile, readFileSync(recordFile, "utf8").replace(uid, metadata.uid));
  return (await create(JSON.parse(inventory))).name;
}
