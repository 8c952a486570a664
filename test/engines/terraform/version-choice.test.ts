// The real engine is run in `versions.test.ts`. Here PATH is a list of programs that only say their version.
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { chooseBinary, detectEngines } from "../../../src/engines/terraform/binary.ts";
import { tempDir, writeFiles } from "../../support/temp.ts";

const ALL = ["tofu 1.11.5", "terraform 1.15.5", "terraform 1.5.7", "terraform 1.5.0", "tofu 1.8.2"];
const required = (text, file = "infra/versions.tf") => ({ [file]: `terraform {\n  required_version = "${text}"\n}\n` });
const TERRAFORM_LOCK = 'provider "registry.terraform.io/hashicorp/null" {}';

async function machine(files, installed, env = {}) {
  const [root, bin] = [await tempDir(), await tempDir()];
  await writeFiles(root, { "infra/main.tf": "", ...files });
  for (const engine of installed) {
    mkdirSync(join(bin, engine));
    writeFileSync(join(bin, engine, engine.split(" ")[0]), "");
  }
  const engineAt = (path) => path.split("/").at(-2);
  const PATH = installed.map((engine) => join(bin, engine)).join(delimiter);
  const shell = {
    env: { PATH, SLIPWAY_TOFU_MIRROR: "off", SLIPWAY_TERRAFORM_MIRROR: "off", ...env },
    which: async (name, overlay = { PATH }) =>
      overlay.PATH.split(delimiter)
        .map((folder) => join(folder, name))
        .find((path) => engineAt(path)?.startsWith(`${name} `)),
    run: async ({ run }) => ({
      stdout: engineAt(run[0]).replace("tofu ", "OpenTofu v").replace("terraform ", "Terraform v"),
    }),
  };
  return { location: { root, dir: join(root, "infra") }, shell, engineAt };
}

/** The engine that is chosen, or the refusal and its fix. */
async function choose(files, { installed = ALL, settings = {}, pins = {}, lock = undefined, env = {} } = {}) {
  const { location, shell, engineAt } = await machine(files, installed, env);
  const attempt = { env: {}, signal: new AbortController().signal };
  const chosen = await chooseBinary({ ...location, settings, pins, lock, print() {} }, shell, attempt);
  if (chosen.ok) return engineAt(chosen.value.path);
  expect(chosen.diagnostics).toMatchObject([{ class: "permanent" }]);
  return `${chosen.diagnostics[0].summary} ${chosen.diagnostics[0].fix}`;
}

// `LOCAL_CONFIG_FILENAMES` in src/config/mod.rs, registry/terraform.toml and docs/configuration.md of jdx/mise.
describe("mise", () => {
  test.each([
    ...["mise.toml", ".mise.toml", "mise.local.toml", ".rtx.toml", "mise/config.toml", ".mise/config.toml"],
    ...[".config/mise.toml", ".config/mise/config.toml", ".config/mise/conf.d/iac.toml", "infra/mise.toml"],
  ])("is read from %s", async (file) => {
    expect(await choose({ [file]: '[tools]\nterraform = "1.5.7"' })).toBe("terraform 1.5.7");
  });

  test.each([
    '[tools]\nterraform = { version = "1.5.7" }',
    '[tools]\nterraform = ["1.5.7", "1.15.5"]',
    '[tools]\nterraform = [{ version = "1.5.7", os = ["linux", "macos"] }]',
    '[tools.terraform]\nversion = "1.5.7"',
    'tools.terraform = "1.5"',
    '[tools]\n"aqua:hashicorp/terraform" = "v1.5.7"',
    '[tools]\nterraform = "prefix:1.5"',
    '[tools]\nterraform = { prefix = "1.5" }',
    '[tools]\nterraform-docs = "0.20.0"\nterraform = "1.5.7"\n[tasks]\nopentofu = "tofu plan"',
  ])("is read in the form %j", async (text) => {
    expect(await choose({ "mise.toml": text })).toBe("terraform 1.5.7");
  });

  test("its lock file narrows a range, unless it is out of date", async () => {
    const files = (locked) => ({
      "mise.toml": '[tools]\nterraform = "1.5"',
      "mise.lock": `[[tools.terraform]]\nversion = "${locked}"`,
    });
    expect([await choose(files("1.5.0")), await choose(files("1.15.5"))]).toEqual([
      "terraform 1.5.0",
      "terraform 1.5.7",
    ]);
  });

  test("its files rank as in mise, and an environment's counts only under MISE_ENV", async () => {
    const files = {
      ".tool-versions": "terraform 1.15.5",
      "mise.toml": '[tools]\nterraform = "1.5.7"',
      "mise.ci.toml": '[tools]\nterraform = "1.5.0"',
    };
    expect(await choose(files)).toBe("terraform 1.5.7");
    expect(await choose(files, { env: { MISE_ENV: "ci" } })).toBe("terraform 1.5.0");
  });
});

// libexec/tfenv-resolve-version of tfutils/tfenv, and versionmanager/semantic/semantic.go of tofuutils/tenv.
test.each([
  [{ ".terraform-version": "latest:^1.5" }, "terraform 1.5.7"],
  [{ ".terraform-version": "latest:^1\\.5\\.[0-9]\\+$" }, "terraform 1.5.7"],
  [{ ".opentofu-version": "latest:^1\\.(7|8)" }, "tofu 1.8.2"],
  [{ ".terraform-version": "min-required", ...required(">= 1.5, < 2.0") }, "terraform 1.5.0"],
  [{ ".terraform-version": "latest-allowed", ...required("~> 1.5.1") }, "terraform 1.5.7"],
  [{ ".terraform-version": "# ours\nv1.5.7 # for now\r\n" }, "terraform 1.5.7"],
  [{ ".terraform-version": ">= 1.5, != 1.15.5" }, "terraform 1.5.7"],
  [{ ".terraform-version": "~1.5" }, "terraform 1.5.7"],
  [{ ".tfswitchrc": "1.5.7\n" }, "terraform 1.5.7"],
  [{ ".tfswitch.toml": 'product = "opentofu"\nversion = "1.8.2"' }, "tofu 1.8.2"],
  [{ ".tool-versions": "# opentofu 1.8.2\n  terraform   1.5.7 1.15.5#old" }, "terraform 1.5.7"],
  [{ ".tool-versions": "terraform system" }, "terraform 1.15.5"],
])("%j chooses %s", async (files, engine) => expect(await choose(files)).toBe(engine));

// constraint.go of hashicorp/go-version, which both engines use.
describe("required_version", () => {
  test.each([
    ["~> 1.5.0", "terraform 1.5.7"],
    ["~> 1.5", "tofu 1.11.5"],
    ["~> 1", "tofu 1.11.5"],
    ["1.5", "terraform 1.5.0"],
    ["> 1.5, < 1.6", "terraform 1.5.7"],
    ["<= 1.5", "terraform 1.5.0"],
    [">=1.8,!=1.11.5,<1.12", "tofu 1.8.2"],
    [">= 1.12", "terraform 1.15.5"],
  ])("%s chooses %s", async (text, engine) => expect(await choose(required(text))).toBe(engine));

  test("is read from JSON, from every file, and from the files that the engine reads", async () => {
    const json = { "infra/a.tf.json": '{"terraform":[{"required_version":"< 1.6"}]}' };
    expect(await choose({ ...json, ...required("!= 1.5.7") })).toBe("terraform 1.5.0");
    expect(await choose({ ...json, ...required("1.8.2", "infra/a_override.tf") })).toBe("tofu 1.8.2");
    expect(await choose({ ...required("1.5.7"), ...required("~> 1.8.0", "infra/versions.tofu") })).toBe("tofu 1.8.2");
  });

  // `sniffCoreVersionRequirements` in internal/configs/diagnostics.go of opentofu/opentofu.
  test("in a .tf file does not bind OpenTofu 1.12 where that is asked for, and never lets it in otherwise", async () => {
    const installed = ["tofu 1.12.0", "terraform 1.5.7"];
    expect(await choose(required("~> 1.5.0"), { installed })).toBe("terraform 1.5.7");
    expect(await choose(required("~> 1.5.0"), { installed, settings: { binary: "tofu" } })).toBe("tofu 1.12.0");
  });
});

describe("where both engines are named", () => {
  const both = { ".tool-versions": "opentofu 1.11.5\nterraform 1.5.7" };
  test.each([
    ["required_version", required("~> 1.5.0"), {}, "terraform 1.5.7"],
    ["required_version", required(">= 1.6"), { lock: TERRAFORM_LOCK }, "tofu 1.11.5"],
    ["the lock file", required(">= 1.0"), { lock: TERRAFORM_LOCK }, "terraform 1.5.7"],
    ["an encryption block", { "infra/e.tf": "terraform {\n encryption {}\n}" }, {}, "tofu 1.11.5"],
    ["the spec's binary", {}, { settings: { binary: "terraform" } }, "terraform 1.5.7"],
    ["the spec's version", {}, { settings: { version: "1.5.7" } }, "terraform 1.5.7"],
    ["a nearer file", { "infra/.terraform-version": "1.5.0" }, {}, "terraform 1.5.0"],
    ["the approved plan", {}, { pins: { tofu: "1.11.5" }, lock: TERRAFORM_LOCK }, "tofu 1.11.5"],
  ])("%s decides", async (_, files, options, engine) => {
    expect(await choose({ ...both, ...files }, options)).toBe(engine);
  });

  test.each([both, { ".opentofu-version": "1.11.5", ".terraform-version": "1.5.7" }])(
    "else it asks: %j",
    async (files) => {
      expect(await choose(files)).toMatch(/Both OpenTofu and Terraform are named.*binary: tofu.*binary: terraform/);
    },
  );
});

test.each([
  [
    { "mise.toml": '[tools]\nterraform = { version = "1.4.7" }' },
    /needs terraform 1\.4\.7, as mise\.toml says, but PATH/,
  ],
  [{ ".terraform-version": "latest:^1.4" }, /needs terraform latest:\^1\.4, as \.terraform-version says/],
  [required("~> 1.4.0"), /needs tofu or terraform ~> 1\.4\.0, as `required_version` in infra\/versions\.tf says/],
  [required("1.4.7"), /needs terraform 1\.4\.7/],
  [{ ".terraform-version": "1.5.7", ...required(">= 1.6") }, /1\.5\.7, as \.terraform-version says.*>= 1\.6.*agree/],
  [{ ".terraform-version": "min-required", ...required("> 1.5") }, /min-required.*lowest/],
  [{ ".terraform-version": "latest:(" }, /\.terraform-version.*latest:\(.*version: /],
  [{ ".tool-versions": "terraform ref:main" }, /\.tool-versions.*ref:main/],
  [{ "mise.toml": '[tools]\nterraform = "{{ env.V }}"' }, /mise\.toml.*env\.V/],
  [{ "mise.toml": "[tools]\nterraform = 1.5.7" }, /mise\.toml is not valid TOML/],
])("%j is refused", async (files, says) => expect(await choose(files)).toMatch(says));

test("a file that cannot be read does not matter where the spec says all, or where it names no engine", async () => {
  const settings = { binary: "terraform", version: "1.5.7" };
  expect(await choose({ "mise.toml": "[tools]\nterraform = 1.5.7" }, { settings })).toBe("terraform 1.5.7");
  expect(await choose({ "mise.toml": "[tools]\nnode = 1.5.7" })).toBe("tofu 1.11.5");
});

test("Terraform, which would ignore TF_ENCRYPTION, is not taken in OpenTofu's place", async () => {
  const options = { installed: ["terraform 1.15.5"], env: { TF_ENCRYPTION: "state {}" } };
  expect(await choose({}, options)).toMatch(/needs tofu, but it is not on PATH/);
});

test("the approved version holds within a range, and gives way to a file that rules it out", async () => {
  const pins = { terraform: "1.5.0" };
  expect(await choose({ ".terraform-version": "latest:^1.5" }, { pins })).toBe("terraform 1.5.0");
  expect(await choose(required(">= 1.0"), { pins })).toBe("terraform 1.5.0");
  expect(await choose({ ".terraform-version": "1.5.7" }, { pins })).toBe("terraform 1.5.7");
});

test("`slipway init` proposes only an engine that the repository allows", async () => {
  const detect = async (files) => {
    const { location, shell } = await machine(files, ALL);
    return detectEngines(location, shell);
  };
  expect(await detect({ ".terraform-version": "latest:^1.5" })).toMatchObject({
    named: "terraform",
    pinned: [],
    installed: { terraform: "1.5.7" },
  });
  expect(await detect({ "mise.toml": '[tools]\nterraform = { version = "1.4.7" }' })).toMatchObject({
    named: "terraform",
    pinned: ["terraform"],
  });
  expect((await detect(required("~> 1.4.0"))).installed.terraform).toBeUndefined();
  expect((await detect({ ".tool-versions": "opentofu 1.11.5\nterraform 1.5.7" })).named).toBeUndefined();
  expect((await detect({})).named).toBeUndefined();
});
