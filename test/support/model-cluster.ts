// A cluster of `terraform_data`, which `roles` makes into a network, a control plane and node groups. The groups do not
// depend on the control plane, so whatever order they roll in is Slipway's.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { tempDir, writeFiles } from "./temp.ts";
import { toolEnv, toolPath } from "./tools.ts";
import { startWorld } from "./world.ts";

export const ROLES = {
  network: ["terraform_data.network"],
  "control-plane": ["terraform_data.cp"],
  "node-group": ["terraform_data.ng_*"],
};

export async function startModel(options) {
  const world = await startWorld(options);
  const observations = join(world.dir, "observed");
  return {
    ...world,
    /**
     * The files of a cluster whose control plane and groups have these versions, as in `{ cp: "1.30", ng_a: "1.30" }`.
     * Like `kops validate`, its check passes only once every group exists. `check` runs after that.
     */
    model(versions, { cidr = "10.0.0.0/16", check = "true", ...own } = {}) {
      const resources = { network: { body: `triggers_replace = "${cidr}"` } };
      for (const [name, version] of Object.entries(versions)) {
        resources[name] = {
          body: `input = { version = "${version}" }\n  triggers_replace = terraform_data.network.id`,
        };
      }
      const state = own.terraform?.backendConfig?.path ?? world.stateFile(own.name);
      const exist = Object.keys(versions).map((name) => `grep -q '"${name}"' ${state}`);
      const observe = `{ tr -d '\\n' < ${state}; echo; } >> ${observations}`;
      const ready = [observe, [...exist, `{ ${check}; }`].join(" && ")].map((command) => ({ command }));
      return world.clusterFiles(resources, {
        ...own,
        stage: { ready, retry: { attempts: 1, timeout: "2m" }, ...own.stage },
        terraform: { roles: ROLES, ...own.terraform },
      });
    },
    /** What runs now, as in `cp 1.30, ng_a 1.30`. */
    running: (cluster) => versionsIn(readFileSync(world.stateFile(cluster), "utf8")),
    /** Each different cluster that the check has seen since the last call. */
    takeSeen() {
      const seen = existsSync(observations)
        ? readFileSync(observations, "utf8").split("\n").filter(Boolean).map(versionsIn)
        : [];
      rmSync(observations, { force: true });
      return seen.filter((one, index) => one !== seen[index - 1]);
    },
    /** Opens a pull request whose plan may fail, and gives its run and its comment. */
    async propose(changes) {
      const event = world.github.openPull(changes);
      const ran = await world.run(event);
      return { ...ran, number: event.number, comment: world.planComment(event.number) };
    },
    /** Like `ship`, for a change that is protected. */
    shipDestroying: (changes, cluster = "prod") => world.ship(changes, `/approve ${cluster} --allow-destroy`),
    assetFolders: () => [...new Set(world.github.paths().flatMap((path) => /^.*assets\/[^/]+/.exec(path) ?? []))],
  };
}

function versionsIn(state) {
  return JSON.parse(state)
    .resources.flatMap(({ name, instances: [{ attributes }] }) =>
      attributes.input ? `${name} ${attributes.input.value.version}` : [],
    )
    .sort()
    .join(", ");
}

/** Variables that put a shell script in the place of `tofu`. It finds the real one in `$TOFU`. */
export async function wrappedEngine(script) {
  const dir = await tempDir();
  await writeFiles(dir, { tofu: `#!/bin/sh\nTOFU="${toolPath("opentofu", "tofu")}"\n${script}\n` });
  return { PATH: dir + delimiter + toolEnv("opentofu").PATH };
}
