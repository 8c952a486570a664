import { expect, test } from "vitest";
import { locateRelease } from "../../../src/engines/terraform/releases.ts";

const PLATFORM = `${process.platform}_${process.arch === "x64" ? "amd64" : process.arch}`;

test("the official releases are where their publishers put them, and only an exact version is one", () => {
  const urlOf = (...args) => `${locateRelease(...args).folder}/${locateRelease(...args).archive}`;
  expect(urlOf("tofu", "v1.9.0", {})).toBe(
    `https://github.com/opentofu/opentofu/releases/download/v1.9.0/tofu_1.9.0_${PLATFORM}.zip`,
  );
  expect(urlOf("terraform", "1.9.0-rc1", {})).toBe(
    `https://releases.hashicorp.com/terraform/1.9.0-rc1/terraform_1.9.0-rc1_${PLATFORM}.zip`,
  );
  for (const version of ["1.9", "~> 1.9.0", "1.9.0/../../x"])
    expect(locateRelease("tofu", version, {})).toBeUndefined();
  expect(locateRelease("tofu", "1.9.0", { SLIPWAY_TOFU_MIRROR: "off" })).toBeUndefined();
});
