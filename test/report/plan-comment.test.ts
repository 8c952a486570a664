import { describe, expect, test } from "vitest";
import { GOVERNANCE } from "../../src/model/plan-record.ts";
import { UNKNOWN, valueOf } from "../../src/model/value.ts";
import { planComment } from "../../src/report/plan-comment.ts";
import { planText } from "../../src/report/terminal.ts";
import {
  attribute,
  change,
  clusterGate,
  everyBlocker,
  gate,
  nodesOf,
  record,
  revision,
  stage,
  waiting,
} from "./plans.ts";

const comment = (given, more = {}) => planComment({ gate: given, prefix: "/", revision, stage: "open", ...more });
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));

const workers = (address = "aws_eks_node_group.workers") =>
  change(
    "replace",
    address,
    { instance_types: ["m6i.large"] },
    { instance_types: ["m7i.large"] },
    { forcing: [["instance_types"]], role: "node-group" },
  );
const upgrade = change("update", "aws_eks_cluster.main", { version: "1.30" }, { version: "1.31" });
const bucket = change("create", "aws_s3_bucket.logs", {}, { bucket: "acme-logs", tags: { Team: "sre" } });
bucket.attributes.push(attribute("arn", UNKNOWN), attribute("id", UNKNOWN));
const staging = record("staging", [stage([upgrade, bucket])]);
const prod = record("prod", [stage([upgrade, workers()], { pins: { tofu: "1.11.5" } })]);

const policy = (...Action) => ({ policy: JSON.stringify({ Statement: [{ Effect: "Allow", Action, Resource: "*" }] }) });
const values = (replicas) => ({ values: [`image:\n  tag: 1.2.0\nreplicas: ${replicas}\nservice:\n  port: 80\n`] });
const database = change("delete", "aws_db_instance.orders", {}, {}, { role: "data" });
const everyKind = record(
  "prod",
  [
    stage(
      [
        change("update", "aws_iam_policy.nodes", policy("s3:GetObject"), policy("s3:GetObject", "s3:PutObject")),
        change("update", "helm_release.ingress", values(2), values(3)),
        change("move", "aws_route53_zone.main", {}, {}, { movedFrom: "aws_route53_zone.this" }),
        workers(),
        database,
      ],
      {
        outputs: [
          attribute("endpoint", UNKNOWN, valueOf("https://old.example.com")),
          attribute("token", { kind: "secret" }),
        ],
        hooks: ["null_resource.drain: local-exec ./drain.sh"],
        drift: [change("update", "aws_security_group.nodes", { port: 443 }, { port: 22 })],
      },
    ),
    {
      name: "addons",
      kind: "deferred",
      waitsFor: ["infra.endpoint"],
      preview: [change("create", "Namespace/monitoring", {}, { metadata: { name: "monitoring" } })],
      pins: {},
    },
  ],
  { warnings: [{ what: "Kubernetes 1.30 is near its end of life.", fix: "Plan an upgrade." }] },
);
const error = {
  summary: "No value for required variable",
  detail: 'The variable "region" is not set.',
  at: { file: "eks/variables.tf", line: 3 },
};
const broken = (cluster) => record(cluster, [{ name: "infra", kind: "failed", diagnostics: [error] }]);

const destructive = gate([
  clusterGate(record("dev", [stage([])]), { approvedBy: ["bob"] }),
  waiting(record("edge", [stage([bucket], { blank: true })]), { from: [[]] }),
  waiting(everyKind, {
    missing: 2,
    from: [["alice", "bob", "@acme/sre"]],
    lapsed: [{ by: "bob", why: "plan-grew", changes: 2 }],
    protected: [database.address],
    blockers: [{ kind: "needs-allow-destroy", cluster: "prod", addresses: [database.address] }],
  }),
]);

test.each([
  ["waiting", gate([clusterGate(staging, { approvedBy: ["bob"] }), waiting(prod)])],
  ["destructive", destructive],
  [
    "approved",
    gate([clusterGate(staging, { approvedBy: ["bob"] }), clusterGate(prod, { approvedBy: ["alice"], manual: true })]),
  ],
  ["failed", gate([waiting(staging), clusterGate(broken("prod")), clusterGate(broken("edge"))])],
  ["bad-files", gate([], [everyBlocker()[0]])],
  ["fork", gate([], [{ kind: "needs-ok-to-test", head: revision.head }])],
  [
    "held",
    gate([waiting(staging)], [{ kind: "held", by: "carol", reason: "freeze" }, { kind: "needs-lgtm" }]),
    { prefix: "/slipway " },
  ],
  ["empty-plan", gate([waiting(record("prod", [stage([])]))])],
  [
    "governance",
    gate([waiting(record(GOVERNANCE, [], { files: [".github/slipway.yaml", "OWNERS"], governs: ["prod"] }))]),
  ],
  ["merged", gate([waiting(staging)]), { stage: "merged" }],
  ["preview", gate([waiting(prod)]), { stage: "preview", revision: undefined }],
])("the plan comment: %s", async (name, given, more = {}) => {
  await expect(comment(given, more)).toMatchFileSnapshot(`expected/plan-${name}.md`);
});

test("the plan in a terminal", async () => {
  const text = planText([everyKind, broken("edge"), record("dev", [stage([])])], {
    colour: false,
    protected: { prod: [database.address] },
  });
  await expect(`${text}\n`).toMatchFileSnapshot("expected/plan.txt");
});

test("no affected cluster is one line", () => {
  expect(comment(gate([]))).toBe("No cluster is affected.\n");
});

test.each(["open", "merged", "issue", "preview"])("a failed plan never reads as no changes: %s", (at) => {
  const text = comment(gate([clusterGate(broken("prod"))]), { stage: at });
  expect(text).toMatch(/^## Plan failed for prod/);
  expect(text).not.toMatch(/no changes|empty|\| – \|/i);
});

test("a record with no view still names its changes and what forces them", () => {
  const text = comment(gate([waiting({ ...prod, view: {} })]));
  expect(text).toContain("Forced by `instance_types[0]`.");
  expect(text).toContain("~ update aws_eks_cluster.main");
  expect(text).not.toContain("DIGEST");
});

describe("over the limit", () => {
  const update = (index) => change("update", `aws_instance.größe[${index}]`, { note: "é".repeat(90) }, { note: "ü" });
  const replaced = many(600, (index) => workers(`module.pool_${index}.aws_eks_node_group.workers`));
  const large = gate([waiting(record("prod", [stage([...many(4400, update), ...replaced])]))]);

  test("5,000 changes fit, and every destruction is named", () => {
    const text = comment(large);
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(65_000);
    expect(replaced.filter(({ address }) => !text.includes(address))).toEqual([]);
    expect(text).toContain("| 4,400 | **600** |");
    expect(text).toContain("`/approve prod`");
    expect(text).toContain("Shortened to fit");
  });

  test("the job summary has what the comment left out", () => {
    expect(comment(large)).not.toContain("größe[4399]");
    expect(comment(large, { limit: 1_000_000 })).toContain("größe[4399]");
  });

  test("destructions too many to name are counted by resource, and a protected one leads", () => {
    const all = [...many(5000, (index) => change("delete", `aws_instance.web[${index}]`)), database];
    const text = comment(gate([waiting(record("prod", [stage(all)]), { protected: [database.address] })]));
    expect(text).toMatch(/5,001 objects will be destroyed.*\n> - \*\*prod: `aws_db_instance.orders`/);
    expect(text).toContain("- delete aws_instance.web[*]  # 4,993 objects");
  });

  test("200 clusters each keep their row and their destruction", () => {
    const cluster = (index) => record(`edge-${index}`, [stage([...many(25, update), workers(`pool.p${index}x`)])]);
    const text = comment(gate(many(200, (index) => waiting(cluster(index)))));
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(65_000);
    expect(nodesOf(text).filter(({ type }) => type === "tableRow")).toHaveLength(201);
    expect(many(200, (index) => `pool.p${index}x`).filter((address) => !text.includes(address))).toEqual([]);
  });

  test.each([700, 1500, 2500, 4000, 10_000])(
    "at %i bytes the verdict, a destruction and the command stay whole",
    (limit) => {
      for (const given of [large, destructive]) {
        const text = comment(given, { limit });
        expect(Buffer.byteLength(text)).toBeLessThanOrEqual(limit);
        expect(text).toMatch(/^## Waiting[^]*will be destroyed[^]*\/approve prod/);
        expect(text.split("<details>").length).toBe(text.split("</details>").length);
        expect(nodesOf(text).findLast(({ type }) => type === "html").value).toBe("</sub>");
      }
    },
  );
});
