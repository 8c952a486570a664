// The pinned tools that the tests and the demo run, and where they are kept. A new group is one row here.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

/**
 * `conda` lists conda-forge packages, whose programs land in the group's bin/. With `mirror` they are providers
 * instead, laid out for both engines. `openapi` is an npm package that holds GitHub's API description. `debian`
 * lists packages that are unpacked into the group's folder, at the versions that the machine's apt sources have.
 */
export const groups = {
  opentofu: { conda: ["opentofu=1.11.5"] },
  providers: {
    mirror: true,
    conda: [
      "terraform-provider-local=2.9.0",
      "terraform-provider-null=3.3.0",
      "terraform-provider-random=3.9.0",
      "terraform-provider-time=0.14.0",
      "terraform-provider-tls=4.3.0",
    ],
  },
  terraform: { conda: ["terraform=1.15.5"] },
  // Its package needs a Terraform, which would otherwise be the newest.
  terragrunt: { conda: ["terragrunt=1.0.6", "terraform=1.15.5"] },
  openapi: { openapi: "@octokit/openapi@24.0.0" },
  act: { conda: ["act=0.2.87"] },
  linters: { conda: ["actionlint=1.7.12", "zizmor=1.23.1"] },
  node24: { conda: ["nodejs=24"] },
  age: { conda: ["age=1"] },
  conftest: { conda: ["conftest=0.68.0"] },
  scanners: { conda: ["tflint=0.62.1", "trivy=0.70.0"] },
  helm3: { conda: ["kubernetes-helm=3.19.0"] },
  helm4: { conda: ["kubernetes-helm=4.2.0"] },
  moto: { conda: ["moto=5.1.22"] },
  aws: { mirror: true, conda: ["terraform-provider-aws=6.46.0"] },
  kubernetes: { conda: ["etcd=3.4.16", "kubernetes-server=1.34.3", "kubernetes-client=1.34.3"] },
  containers: { debian: ["containerd", "runc", "containernetworking-plugins", "busybox-static"] },
};

/** The groups of `npm test`, which does not need Debian. */
export const portableGroups = Object.keys(groups).filter((name) => !groups[name].debian);

export const cacheDir = resolve(
  process.env.SLIPWAY_TOOLS || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "slipway"),
);

/** Named after its pins, so that a changed pin installs afresh and two checkouts can share the cache. */
export function groupDir(name) {
  if (!Object.hasOwn(groups, name)) {
    throw new Error(`There is no tool group "${name}". The groups are: ${Object.keys(groups).join(", ")}.`);
  }
  const pins = createHash("sha256").update(JSON.stringify(groups[name])).digest("hex");
  return join(cacheDir, `${name}-${pins.slice(0, 8)}`);
}

/** Written last, so that an interrupted install is never taken for a finished one. */
export const readyMark = (name) => join(groupDir(name), ".ready");

export const isInstalled = (name) => existsSync(readyMark(name));
