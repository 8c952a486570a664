import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { localRepo } from "../support/git.ts";
import { startStateDir } from "../support/world.ts";

const PASSWORD = "correct-horse-battery";
const OUTPUTS = `output "host" { value = "db.internal" }
output "ports" { value = [80, 443] }
output "password" {
  value     = "${PASSWORD}"
  sensitive = true
}
output "dsn" { value = "postgres://app:${PASSWORD}@db" }
`;

test("output lists a cluster's outputs, and prints a sensitive one only when asked", async () => {
  const { clusterFiles } = await startStateDir();
  const repo = await localRepo(clusterFiles({ a: "1" }, { more: OUTPUTS }));
  const slipway = (line) => runCli(repo, line.split(" "), { tools: ["opentofu"], env: { SLIPWAY_VERBOSE: "1" } });
  expect(await slipway("output prod")).toMatchObject({ code: 0, stdout: "" });
  expect((await slipway("apply --yes")).code).toBe(0);

  const [listed, json] = [await slipway("output prod"), await slipway("output prod --json")];
  expect(listed.stdout).toBe(
    'infra.dsn = <sensitive>\ninfra.host = "db.internal"\ninfra.password = <sensitive>\ninfra.ports = [\n  80,\n  443\n]\n',
  );
  expect(JSON.parse(json.stdout)).toMatchObject({ "infra.host": { sensitive: false, value: "db.internal" } });
  expect(JSON.stringify([listed, json])).not.toContain(PASSWORD);

  expect((await slipway("output prod infra.password")).stdout).toBe(`${PASSWORD}\n`);
  expect((await slipway("output prod --show-sensitive")).stdout).toContain(`infra.password = "${PASSWORD}"`);
  expect(await slipway("output prod host")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining('Did you mean "infra.host"?'),
  });
});
