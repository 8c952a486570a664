// gcs and azurerm do as this backend does: see `StateMgr` in internal/backend/remote-state/*/backend_state.go of
// hashicorp/terraform.
import { afterAll, beforeAll, expect, test } from "vitest";
import { startKube } from "../../support/kube.ts";
import { actionsOf, BINARIES, checkout, openStage } from "./stage.ts";

let kube;
beforeAll(async () => void (kube = await startKube()));
afterAll(() => kube?.stop());

test.each(BINARIES)("%s: a first plan writes its own workspace alone, and later ones only read", async (binary) => {
  const root = await checkout({
    "infra/main.tf": `terraform {\n backend "kubernetes" { secret_suffix = "${binary}" }\n}\nresource "terraform_data" "a" {}`,
  });
  const open = (workspace, KUBE_CONFIG_PATH, phase = "plan") =>
    openStage(binary, root, { workspace, phase, env: { KUBE_CONFIG_PATH } });
  const states = async () =>
    (await kube.get("/api/v1/namespaces/default/secrets")).items
      .map(({ metadata }) => metadata.name)
      .filter((name) => name.endsWith(binary));

  const { diagnostics } = await (await open("prod", kube.readOnlyKubeconfig)).tryPlan();
  expect(diagnostics).toMatchObject([{ fix: expect.stringMatching(/first plan.*workspace new prod/) }]);

  await (await open("prod", kube.kubeconfig, "apply")).converge();
  expect(actionsOf(await (await open("qa", kube.kubeconfig)).plan())).toEqual(["create terraform_data.a"]);
  expect(await states()).toEqual([`tfstate-prod-${binary}`, `tfstate-qa-${binary}`]);
  expect((await (await open("prod", kube.readOnlyKubeconfig)).plan()).changes).toEqual([]);

  // Where `default` has a state, a role that only reads can plan a new workspace too.
  await (await open(undefined, kube.kubeconfig)).plan();
  expect((await (await open("new", kube.readOnlyKubeconfig)).plan()).changes).toHaveLength(1);
});
