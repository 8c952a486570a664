import { expect, test } from "vitest";
import { readGovernance } from "../../src/spec/governance.ts";
import { findScheduleWarnings } from "../../src/spec/schedule-warnings.ts";
import { checkSoaks } from "../../src/spec/soak-checks.ts";
import { memoryTree } from "../support/memory-tree.ts";

const policy = (rules) => ({ ".github/slipway.yaml": `rules: [${rules}]\n` });

test.each([
  ["{ timezone: Europe/Londres, days: mon }", '"Europe/Londres" is not a time zone.'],
  ["{ timezone: BST, days: mon }", '"BST" is not a time zone.'],
  ["{ days: [mon, funday] }", '"funday" is not a day.'],
  ["{ days: mon-fri }", '"mon-fri" is not a day.'],
  ["{ from: 9am }", '"9am" is not a time of day.'],
  ['{ to: "24:30" }', '"24:30" is not a time of day.'],
  ['{ from: "09:00", to: "9:00" }', "The window is empty: it ends as it begins."],
  ["{ days: [] }", "The window is empty: it has no day."],
  ["{}", "The window is empty."],
  ["", "The list is empty."],
])("windows: [%s] is refused", async (window, what) => {
  const { findings } = await readGovernance(memoryTree(policy(`{ windows: [${window}] }`)));
  expect(findings).toMatchObject([{ what, at: { key: expect.stringContaining("windows") } }]);
});

const spec = (name, more = "") => ({
  [`${name}/c.slipway.yaml`]: `name: ${name}\n${more}\nstages: [{ name: infra, terraform: {} }]\n`,
  [`${name}/main.tf`]: "",
});

test.each([
  ["{ clusters: prod, soak: 1h }", []],
  ["{ soak: 1h }", ["dev", "edge"]],
  ["{ soak: 1h }, { clusters: [dev, edge], soak: 0s }", []],
  ["{ clusters: dev, authors: bob, soak: 1h }", ["dev"]],
])("under %s, a soak lacks its after in %j", async (rules, names) => {
  const specs = { ...spec("dev"), ...spec("edge", "needs: [dev]"), ...spec("prod", "after: [dev]") };
  const findings = await checkSoaks(memoryTree({ ...policy(rules), ...specs }));
  expect(findings.map(({ what }) => /"(\w+)"/.exec(what)[1])).toEqual(names);
});

const OFFICE = '{ windows: [{ days: [mon, tue], from: "09:00", to: "16:00", timezone: Europe/London }] }';

test.each([
  ["17 6 * * *", "{ soak: 24h }", ["rules[0].soak"]],
  ["17 6 * * *", "{ soak: 3d, driftEvery: 24h }", []],
  ["17 6 * * *", "{ driftEvery: 6h }", ["rules[0].driftEvery"]],
  ["17 6 * * *", OFFICE, ["rules[0].windows[0]"]],
  ["30 15 * * *", OFFICE, ["rules[0].windows[0]"]],
  ["0 10 * * 1", OFFICE, ["rules[0].windows[0]"]],
  ["0 10 * * MON-FRI", OFFICE, []],
  ["0 1 * * *", '{ windows: [{ days: fri, from: "22:00", to: "04:00" }] }', []],
  ["17 * * * 1-5", "{ soak: 24h }", ["rules[0].soak"]],
  ["*/10 * * * *", `{ soak: 1h, driftEvery: 1h }, ${OFFICE}`, []],
  [undefined, "{ soak: 3d }", ["rules[0].soak"]],
  [undefined, "{ approvals: 2 }", []],
])("the schedule %s is too rare for %s at %j", async (cron, rules, keys) => {
  const on = cron ? `{ schedule: [{ cron: "${cron}" }] }` : "push";
  const tree = memoryTree({
    ...policy(rules),
    ".github/workflows/clusters.yml": `on: ${on}\njobs: { a: { steps: [{ uses: acme/slipway@v1 }] } }\n`,
    ".github/workflows/other.yml":
      'on: { schedule: [{ cron: "*/5 * * * *" }] }\njobs: { a: { steps: [{ run: make }] } }\n',
  });
  expect((await findScheduleWarnings(tree)).map(({ at }) => at.key)).toEqual(keys);
});
