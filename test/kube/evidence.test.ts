import { expect, test } from "vitest";
import { KubeError } from "../../src/kube/errors.ts";
import { PodWatch } from "../../src/kube/watch.ts";
import { diagnosticLines } from "../../src/report/finding.ts";
import { classify } from "../../src/retry/classify.ts";
import { createSecrets } from "../../src/system/secrets.ts";

const crashed = { restartCount: 2, state: { terminated: { exitCode: 137, reason: "OOMKilled" } } };
const job = { apiVersion: "batch/v1", kind: "Job", metadata: { name: "a", namespace: "n", uid: "j" } };

function podWith(status, phase = "Running") {
  const env = [
    { name: "A", valueFrom: { secretKeyRef: { name: "outside" } } },
    { name: "DB_PASSWORD", value: "in-the-spec" },
  ];
  return {
    metadata: { name: "a-1", namespace: "n", uid: "p", ownerReferences: [{ uid: "j" }] },
    spec: { containers: [{ name: "app", env }] },
    status: { phase, containerStatuses: [{ name: "app", ...status }] },
  };
}

/** A watch on a cluster that has `answers`, by the last part of the path. Anything else is forbidden. */
function watchOver(answers, timeoutMs = 600_000) {
  const call = async (_, path) => {
    const answer = answers[path.split("/").at(-1)];
    if (answer === undefined) throw new KubeError(403, "no rights");
    return Array.isArray(answer) ? { items: answer, metadata: {} } : answer;
  };
  const secrets = createSecrets();
  secrets.add("known-to-the-run");
  const client = { call, get: (path) => call("GET", path), signal: new AbortController().signal };
  const watch = new PodWatch(client, { timeoutMs, secrets });
  const explain = async (notReady = { reason: "it is slow" }) =>
    (await watch.explain(await watch.check([{ address: "Job/n/a", object: job, notReady }])))[0];
  return { watch, explain, secrets };
}

const event = (reason, message, more?) => ({ type: "Warning", reason, message, involvedObject: { uid: "p" }, ...more });
const cluster = (log) => ({
  pods: [podWith(crashed)],
  outside: { data: { a: btoa("never-in-git") } },
  events: [
    event("BackOff", "restarting", { count: 3 }),
    event("Unhealthy", "probe said never-in-git"),
    event("Old", "of a namesake", { involvedObject: { uid: "q" } }),
  ],
  log,
});

test("a container's exit, events and log are told, less every secret", async () => {
  const log = `known-to-the-run ${btoa("never-in-git")} in-the-spec\nnever-\u001b[1min-git db://me:hunter2@db token=abc123 end\n`;
  const { explain, secrets } = watchOver(cluster(log));
  expect(diagnosticLines(await explain()).map((line) => line.trim())).toEqual([
    "Error: Job/n/a is not ready: it is slow; pod a-1: container app is not ready: exit code 137 (OOMKilled), 2 restarts",
    "with Job/n/a",
    "Events of a-1:",
    "BackOff (3 times): restarting",
    "Unhealthy: probe said ***",
    "Last log lines of app:",
    "| *** *** ***",
    "| *** db://me:***@db token=*** end",
  ]);
  expect(secrets.foundIn("never-in-git")).toBe(false);
});

test("a log is bounded, is cut only after redaction, and does not class the error", async () => {
  const log =
    `${"x".repeat(115)}never-in-git${"y".repeat(999)}\r::error::\u0007boo\n`.repeat(100) +
    "Error acquiring the state lock";
  const diagnostic = await watchOver(cluster(log)).explain();
  expect(diagnostic.source.length).toBeLessThan(4000);
  expect(diagnostic.source).toContain("| Error acquiring the state lock");
  expect(diagnostic.source).not.toMatch(/xn|^\s*::|[^\P{Cc}\n]/mu);
  expect(classify(diagnostic, { on: [], never: ["boo"] })).toBe("timeout");
});

test.each([
  ["pods", /^Job\/n\/a is not ready: it is slow\n/],
  ["events", /exit code 137[^]*The events cannot be read: no rights[^]*\| hello/],
  ["log", /exit code 137[^]*BackOff[^]*The log cannot be read: no rights/],
  ["outside", /Unhealthy\nThe log is left out, as the pod's Secrets cannot be read to redact it: no rights$/],
])("without the right to read %s, the rest is told", async (missing, told) => {
  const {
    summary,
    source,
    class: errorClass,
  } = await watchOver({ ...cluster("hello"), [missing]: undefined }).explain();
  expect([errorClass, `${summary}\n${source}`]).toEqual(["timeout", expect.stringMatching(told)]);
});

test("a Job that fails and takes its pod with it is still explained", async () => {
  const answers = cluster("last words");
  const { explain } = watchOver(answers);
  await explain();
  Object.assign(answers, { pods: [], log: undefined });
  expect(await explain({ reason: "no retry is left", failed: true })).toMatchObject({
    class: "permanent",
    summary: expect.stringContaining("exit code 137"),
    source: expect.stringContaining("last words"),
  });
});

test("a container with no probe must stay up for a while, if pods may be read", async () => {
  const object = { ...job, apiVersion: "apps/v1", kind: "ReplicaSet" };
  const check = async (pods) => (await watchOver({ pods }).watch.check([{ address: "a", object }]))[0]?.reason;
  const upFor = (ms) => [
    podWith({ ready: true, state: { running: { startedAt: new Date(Date.now() - ms).toJSON() } } }),
  ];
  expect(await check(upFor(-3_600_000))).toBe("pod a-1: container app has only just started");
  expect(await check([podWith(crashed)])).toContain("exit code 137");
  expect([await check(upFor(60_000)), await check(undefined)]).toEqual([undefined, undefined]);
});
