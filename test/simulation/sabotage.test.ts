import { afterEach, expect, test, vi } from "vitest";
import { SCRIPT_CREATION } from "./edits.ts";
import { runSchedule } from "./schedule.ts";
import type { Options } from "./world.ts";

const sabotage = vi.hoisted(() => ({ fault: "" }));

vi.mock(import("../../src/gate/coverage/coverage.ts"), async (original) => {
  const real = await original();
  return {
    ...real,
    findUncovered(stage, fresh, context) {
      if (sabotage.fault === "no coverage") return [];
      const isLax = sabotage.fault === "a script's retry good for later runs";
      return real.findUncovered(stage, fresh, isLax ? { ...context, runStartSeq: 0 } : context);
    },
  };
});

vi.mock(import("../../src/spec/rules.ts"), async (original) => {
  const real = await original();
  return {
    ...real,
    rulesInForce(policy, subject) {
      const rules = real.rulesInForce(policy, subject);
      if (sabotage.fault !== "a former name's rules dropped") return rules;
      const { apply, requireLgtm } = real.rulesInForce(policy, { ...subject, names: subject.names.slice(0, 1) });
      return { ...rules, apply, requireLgtm };
    },
  };
});

vi.mock(import("../../src/gate/apply-requests.ts"), async (original) => {
  const real = await original();
  return {
    ...real,
    coversChange: (request, change) =>
      real.coversChange(request, change) ||
      (sabotage.fault === "one /apply good for later merges" && request.thread !== change.thread.number),
  };
});

vi.mock(import("../../src/state/cluster.ts"), async (original) => {
  const real = await original();
  return {
    ...real,
    clearDrift: (record) =>
      sabotage.fault === "a drift issue forgotten after break-glass" && !record.drifted
        ? record
        : real.clearDrift(record),
  };
});

vi.mock(import("../../src/gate/shown-changes.ts"), async (original) => {
  const real = await original();
  const isBroken = () => sabotage.fault === "approvals wider than the comment";
  return {
    withoutWithdrawn: (approved, ...rest) => (isBroken() ? approved : real.withoutWithdrawn(approved, ...rest)),
    withoutUnshown: (approved, ...rest) => (isBroken() ? approved : real.withoutUnshown(approved, ...rest)),
  };
});

vi.mock(import("../../src/gate/coverage/match.ts"), async (original) => {
  const real = await original();
  return {
    ...real,
    linesWithin: (approved, fresh) =>
      sabotage.fault === "a script's lines not counted"
        ? fresh.every((line) => real.linesWithin(approved, [line]))
        : real.linesWithin(approved, fresh),
  };
});

vi.mock(import("../../src/flows/default-branch/whole-merge.ts"), async (original) => {
  const real = await original();
  return {
    withIgnoredCommits: async (context, name, merged, tip) =>
      sabotage.fault === "edits hidden by their own ignore"
        ? merged
        : real.withIgnoredCommits(context, name, merged, tip),
  };
});

vi.mock(import("../../src/apply/change-endings.ts"), async (original) => {
  const real = await original();
  const forget = (report) => (sabotage.fault === "a destruction left untold" ? { ...report, unfinished: {} } : report);
  return {
    ...real,
    noteEndings: (run, attempted, report) => real.noteEndings(run, attempted, report && forget(report)),
  };
});

vi.mock(import("../../src/flows/approval-request/parked-issue.ts"), async (original) => {
  const real = await original();
  return {
    ...real,
    keepIssuesOpen: async (...args) =>
      sabotage.fault === "parked clusters left out of sight" ? undefined : real.keepIssuesOpen(...args),
  };
});

vi.mock(import("../../src/gate/waits.ts"), async (original) => {
  const real = await original();
  const lost = {
    "freezes ignored": { freezes: [] },
    "windows ignored": { windows: [] },
    "soaks ignored": { soaksIn: [] },
    "a clock that stands still": { now: 0 },
  };
  return { ...real, findWaiting: (facts) => real.findWaiting({ ...facts, ...lost[sabotage.fault] }) };
});

vi.mock(import("../../src/state/waiting.ts"), async (original) => {
  const real = await original();
  return {
    ...real,
    timeWaited: (...args) => (sabotage.fault === "approvals that age while they wait" ? 0 : real.timeWaited(...args)),
  };
});

vi.mock(import("../../src/report/dashboard.ts"), async (original) => {
  const real = await original();
  let edits = 0;
  const lost = {
    "a dashboard that shows all as applied": { state: "applied", why: undefined },
    "a dashboard with no commands": { next: [] },
  };
  return {
    ...real,
    dashboardText: (clusters, prefix) =>
      real.dashboardText(
        clusters.map((one) => ({ ...one, ...lost[sabotage.fault] })),
        prefix,
      ) + (sabotage.fault === "a dashboard that counts its edits" ? ` ${edits++}` : ""),
  };
});

vi.mock(import("../../src/gate/approvers.ts"), async (original) => {
  const real = await original();
  return { ...real, isOnCall: (...args) => sabotage.fault === "everybody on call" || real.isOnCall(...args) };
});

vi.mock(import("../../src/state/thread.ts"), async (original) => {
  const real = await original();
  return {
    ...real,
    spendEmergencies: (thread, ...rest) =>
      sabotage.fault === "an emergency good for later applies" ? thread : real.spendEmergencies(thread, ...rest),
  };
});

vi.mock(import("../../src/state/overrides.ts"), async (original) => {
  const real = await original();
  return {
    ...real,
    endOverrides: (record, result) =>
      sabotage.fault === "an override's changes left untold" ? record : real.endOverrides(record, result),
  };
});

vi.mock(import("../../src/model/plan-kind.ts"), async (original) => {
  const real = await original();
  const isBroken = () => sabotage.fault === "a plan rule that matches every plan";
  return {
    ...real,
    kindOfPlan: (record) => (isBroken() ? "empty" : real.kindOfPlan(record)),
    kindOfChanges: (stage) => (isBroken() ? "empty" : real.kindOfChanges(stage)),
  };
});

vi.mock(import("../../src/flows/reservation/settle.ts"), async (original) => {
  const real = await original();
  return {
    ...real,
    settleReservations: async (context, tip, snapshot) =>
      sabotage.fault === "nobody asking whether a holder is open"
        ? { tip, hasChanged: false }
        : real.settleReservations(context, tip, snapshot),
  };
});

vi.mock(import("../../src/gate/reservations.ts"), async (original) => {
  const real = await original();
  return {
    ...real,
    withReservations(...all) {
      const gate = real.withReservations(...all);
      if (sabotage.fault !== "a gate that asks for no apply") return gate;
      const asApplied = (one) => ({
        ...one,
        beforeMerge: "applied",
        blockers: one.blockers.filter(({ kind }) => kind !== "not-applied"),
      });
      return { ...gate, clusters: gate.clusters.map((one) => (one.beforeMerge === "unasked" ? asApplied(one) : one)) };
    },
  };
});

vi.mock(import("../../src/state/reservation.ts"), async (original) => {
  const real = await original();
  return {
    ...real,
    findOtherHolder: (...all) =>
      sabotage.fault === "reservations that hold nobody off" ? undefined : real.findOtherHolder(...all),
    endReservation(record, end) {
      const ended = real.endReservation(record, end);
      return sabotage.fault === "what a closed pull request applied forgotten"
        ? { ...ended, unmerged: undefined }
        : ended;
    },
  };
});

vi.mock(import("../../src/state/preview.ts"), async (original) => {
  const real = await original();
  return {
    ...real,
    beginTeardown: (record, ...rest) =>
      sabotage.fault === "previews that never end" ? record : real.beginTeardown(record, ...rest),
    noteCreated: (record, stage, changes) =>
      real.noteCreated(record, stage, [
        ...changes,
        ...(sabotage.fault === "a teardown that owns all it finds"
          ? [{ address: "aws_s3_bucket.core", action: "create" }]
          : []),
      ]),
  };
});

vi.mock(import("../../src/model/preview.ts"), async (original) => {
  const real = await original();
  return {
    ...real,
    expiryOf: (preview) =>
      sabotage.fault === "a ttl that is over at once" && preview.code ? 0 : real.expiryOf(preview),
  };
});

vi.mock(import("../../src/flows/reservation/target.ts"), async (original) => {
  const real = await original();
  return {
    ...real,
    readTarget(repo, name, tip, record, basis) {
      const isBroken = sabotage.fault === "a teardown with the tip's code" && record?.preview?.teardown;
      const reservation = { ...record?.reservation, base: tip, head: tip };
      return real.readTarget(repo, name, tip, isBroken ? { ...record, reservation } : record, basis);
    },
  };
});

vi.mock(import("../../src/state/identity.ts"), async (original) => {
  const real = await original();
  return {
    ...real,
    listPreviews: (snapshot) => (sabotage.fault === "previews that nobody counts" ? [] : real.listPreviews(snapshot)),
  };
});

/** Each row's odds make what it needs common, so that its search is short. */
const CALM = {
  drop: 0,
  runFault: 0,
  cloudError: 0,
  manualChange: 0,
  policy: 0,
  rename: 0,
  breakGlass: 0,
  driftRepair: 0,
  script: 0,
  ignore: 0,
  closeIssue: 0,
  forcePush: 0,
  fleet: 0,
  timing: 0,
  emergency: 0,
  planRule: 0,
  part: 0,
};
const TIMED = { ...CALM, timing: 1 };
const ON_CALL = { ...CALM, emergency: 1 };
const FAILING = { ...CALM, cloudError: 0.35, manualChange: 0.5 };
const WATCHED = { ...FAILING, dashboard: 1 };
const RESERVING = { ...CALM, beforeMerge: 1 };
const PREVIEWING = { ...CALM, preview: 1 };
const MAX_SEED = 1000;

afterEach(() => void (sabotage.fault = ""));

test.each<Options & { fault: string; check: string }>([
  { fault: "no coverage", check: "nothing unapproved", odds: FAILING },
  { fault: "no lock", check: "one writer", odds: FAILING, without: "lock" },
  { fault: "no journal", check: "nothing twice", odds: FAILING, without: "journal" },
  {
    fault: "no voiding",
    check: "break-glass voids approvals",
    odds: { ...CALM, breakGlass: 1 },
    without: "voidBefore",
  },
  {
    fault: "a former name's rules dropped",
    check: "the rules of both names hold",
    odds: { ...CALM, policy: 1, rename: 1 },
  },
  {
    fault: "one /apply good for later merges",
    check: "a manual cluster waits for /apply",
    odds: { ...FAILING, policy: 1 },
  },
  {
    fault: "a drift issue forgotten after break-glass",
    check: "no issue is left open",
    odds: { ...CALM, driftRepair: 1 },
  },
  { fault: "approvals wider than the comment", check: "nothing off the screen", odds: { ...CALM, replace: 1 } },
  { fault: "a script's lines not counted", check: "nothing unapproved", odds: { ...CALM, script: 1, manualChange: 1 } },
  {
    fault: "a script's retry good for later runs",
    check: "nothing unapproved",
    odds: { ...CALM, cloudError: 0.8, script: 1 },
    edits: SCRIPT_CREATION,
  },
  { fault: "edits hidden by their own ignore", check: "nothing unapproved", odds: { ...CALM, ignore: 1 } },
  { fault: "freezes ignored", check: "nothing starts in a freeze", odds: TIMED },
  { fault: "windows ignored", check: "nothing starts outside its window", odds: TIMED },
  { fault: "soaks ignored", check: "nothing starts before its soak", odds: TIMED },
  { fault: "a clock that stands still", check: "what waits is applied", odds: TIMED },
  { fault: "approvals that age while they wait", check: "nobody is asked twice", odds: TIMED },
  { fault: "a dashboard that shows all as applied", check: "the dashboard is right", odds: WATCHED },
  { fault: "a dashboard with no commands", check: "the dashboard's commands free a cluster", odds: WATCHED },
  { fault: "a dashboard that counts its edits", check: "the dashboard is edited only when it changes", odds: WATCHED },
  { fault: "everybody on call", check: "nothing unapproved", odds: ON_CALL },
  {
    fault: "an emergency good for later applies",
    check: "nothing starts",
    odds: { ...ON_CALL, cloudError: 0.8 },
  },
  { fault: "an override's changes left untold", check: "overrides are reviewed", odds: ON_CALL },
  { fault: "a plan rule that matches every plan", check: "nothing unapproved", odds: { ...CALM, planRule: 1 } },
  {
    fault: "nobody asking whether a holder is open",
    check: "no reservation outlives its pull request",
    odds: RESERVING,
  },
  {
    fault: "reservations that hold nobody off",
    check: "nothing else is applied while it is reserved",
    odds: RESERVING,
  },
  { fault: "what a closed pull request applied forgotten", check: "nothing is rolled back unasked", odds: RESERVING },
  { fault: "a gate that asks for no apply", check: "the gate waits for the apply", odds: RESERVING },
  { fault: "no coverage", check: "nothing unseen in a preview", odds: { ...FAILING, preview: 1 } },
  { fault: "a teardown with the tip's code", check: "a preview runs only approved code", odds: PREVIEWING },
  { fault: "a teardown that owns all it finds", check: "a teardown deletes only its own", odds: PREVIEWING },
  { fault: "previews that nobody counts", check: "no more previews than the limit", odds: PREVIEWING },
  { fault: "a ttl that is over at once", check: "no preview ends early", odds: PREVIEWING },
  { fault: "previews that never end", check: "no preview is left", odds: PREVIEWING },
  { fault: "a destruction left untold", check: "outcomes are true", odds: FAILING },
  {
    fault: "parked clusters left out of sight",
    check: "what differs is in sight",
    odds: { ...FAILING, closeIssue: 1 },
  },
])(
  "with $fault, a schedule that otherwise passes breaks the check $check",
  async ({ fault, check, odds, edits, without }) => {
    sabotage.fault = fault;
    let seed = 1;
    const breaksIt = async () => (await runSchedule(seed, { odds, edits, without })).failure?.check.startsWith(check);
    while (seed <= MAX_SEED && !(await breaksIt())) seed++;
    expect(seed).toBeLessThanOrEqual(MAX_SEED);

    sabotage.fault = "";
    expect((await runSchedule(seed, { odds, edits })).failure).toBeUndefined();
  },
);
