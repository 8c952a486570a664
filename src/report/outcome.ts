import type { Blocker } from "../model/approval.ts";
import type { ClusterResult, Progress, StageResult } from "../model/result.ts";
import { headline, riskiestFirst } from "./actions.ts";
import { explain, explanationText } from "./blocker.ts";
import { andMore, bytes, fit, fixed, share, sizeOf, take, type Writer } from "./budget.ts";
import { clustersOf } from "./gate.ts";
import { alert, blocks, bullet, code, fence, fenced, fold, footer, htmlName, link, name, row } from "./markdown.ts";
import { approveCommands } from "./next.ts";
import { errorWriter } from "./notices.ts";
import { progressWords } from "./progress.ts";
import * as words from "./result.ts";
import { commentVoice, findingLine, plainVoice, type Voice } from "./voice.ts";
import { capitalised, plural, present, sentences, series, shortSha } from "./words.ts";

/** Blockers that an approval of the new plan lifts. */
const APPROVABLE: Blocker["kind"][] = [
  "needs-approval",
  "not-covered",
  "pins-changed",
  "direct-push",
  "history-rewritten",
  "no-record",
  "inputs-changed",
];

function titleOf(results: ClusterResult[]): string {
  const [worst] = results;
  if (!worst) return "Nothing to apply";
  const alike = results.filter(({ result }) => result === worst.result);
  const names = alike.length > 3 ? plural(alike.length, "cluster") : series(alike, (one) => name(one.name));
  const all = (word: string): boolean => alike.every((one) => words.resultWord(one) === word);
  switch (worst.result) {
    case "failed":
      return all("not converged") ? `Not converged: ${names}` : `Apply failed for ${names}`;
    case "blocked":
      return all("waiting") ? `Waiting to apply ${names}` : `Apply stopped for ${names}`;
    case "postponed":
      return `Apply ${all("cancelled") ? "cancelled" : "postponed"} for ${names}`;
    case "changes":
      return `Changes to apply in ${names}`;
    case "applied":
      return `Applied ${names}`;
    case "no-changes":
      return `Nothing to apply: ${names} ${alike.length > 1 ? "are" : "is"} up to date`;
  }
}

function tableOf(titles: string[], rows: string[][], room: number): string {
  const head = [row(titles), `|${":--|".repeat(titles.length)}`];
  const kept = take(rows.map(row), room - sizeOf(head), (count) => row([andMore(count)]));
  return kept.length > 0 ? [...head, ...kept].join("\n") : "";
}

/** One cluster needs no table: the title has its result. */
function overviewOf(results: ClusterResult[], room: number): string {
  if (results.length < 2)
    return present(results.map(words.workOf))
      .map((work) => `${work}.`)
      .join("");
  const rows = results.map((result) => {
    const word = capitalised(words.resultWord(result));
    const bad = result.result === "failed" || words.resultWord(result) === "blocked";
    return [name(result.name), bad ? `**${word}**` : word, words.workOf(result) || "–"];
  });
  return tableOf(["Cluster", "Result", "Changes"], rows, room);
}

function listWriter(lead: string, items: string[]): Writer[] {
  const bullets = items.map(bullet);
  const write: Writer = (room) =>
    present([lead, ...take(bullets, room - bytes(lead) - 1, (count) => `- ${andMore(count)}`)]).join("\n");
  return items.length > 0 ? [write] : [];
}

function unconvergedWriters(cluster: string, stage: StageResult, voice: Voice): Writer[] {
  const objects = stage.unconverged.map(({ action, address }) => `${action} ${code(address)}`);
  const yaml = words.volatileLines(stage).map(fenced);
  const advice: Writer = (room) =>
    blocks(
      words.VOLATILE_ADVICE,
      fence(
        take(yaml, room - 100, (count) => `  # ${andMore(count)}`),
        "yaml",
      ),
    );
  return [
    ...listWriter(`**${name(cluster)}:** ${words.unconvergedLead(stage, voice)}`, objects),
    ...(yaml.length > 0 ? [advice] : []),
  ];
}

/** Why a cluster does not match yet. */
function troubleWriters(result: ClusterResult, voice: Voice): Writer[] {
  const cluster = name(result.name);
  const alarms = result.blockers
    .filter((blocker) => blocker.kind === "needs-unlock")
    .map((blocker) => words.unlockWords(blocker, voice))
    .map(
      ({ what, fix }): Writer =>
        () =>
          alert("CAUTION", `**${what}** ${fix}`),
    );
  const others = result.blockers.filter(({ kind }) => kind !== "needs-unlock");
  const blockers = others.map((blocker): Writer => {
    const { fix, ...rest } = explain(blocker, voice);
    // The command that approves is given once, at the end, tied to the new plan.
    const explanation = APPROVABLE.includes(blocker.kind) ? rest : { ...rest, fix };
    return (room) => explanationText(explanation, Math.min(10_000, room - bytes(explanationText(explanation, 0)) - 1));
  });
  const findings = result.findings.map((finding) => findingLine(finding, voice));
  return [
    ...alarms,
    ...listWriter(`**${cluster}:**`, findings),
    ...result.stages.flatMap((stage) => [
      ...(stage.diagnostics.length > 0
        ? [errorWriter(`**${cluster}: stage ${name(stage.name)} failed.**`, stage.diagnostics)]
        : []),
      ...unconvergedWriters(result.name, stage, voice),
    ]),
    ...blockers,
    ...(result.result === "postponed" ? [() => `**${cluster}:** ${words.postponedLine(result, voice)}`] : []),
  ];
}

function changesWriters(result: ClusterResult): Writer[] {
  const changes = result.stages.flatMap((stage) => stage.changes);
  if (changes.length === 0) return [];
  const lines = riskiestFirst(changes).map((change) =>
    fenced(headline(change, !words.isDone(result, change) && "not applied")),
  );
  const summary = `<b>${htmlName(result.name)}</b>: ${words.workOf(result) || plural(changes.length, "change")}`;
  const more = (count: number): string => `# ${andMore(count)}`;
  return [(room) => fold(summary, fence(take(lines, room - bytes(summary) - 70, more), "diff"))];
}

function isLockedOut({ stages }: ClusterResult): boolean {
  return stages.some(({ diagnostics }) => diagnostics.some(({ summary }) => /acquiring the state lock/i.test(summary)));
}

function nextOf(results: ClusterResult[], plan: string | undefined, voice: Voice): string {
  const blockers = results.flatMap((result) => result.blockers);
  const refused = clustersOf(blockers, "plan-failed", "objection");
  const approvable = (...kinds: Blocker["kind"][]) =>
    clustersOf(blockers, ...kinds).filter((cluster) => !refused.includes(cluster));
  const approve = approveCommands(approvable(...APPROVABLE), approvable("needs-allow-destroy"), voice, plan);
  // Until it is unlocked, neither a fix nor a retry is applied.
  const stuck = clustersOf(blockers, "needs-unlock");
  const free = results.filter((one) => !stuck.includes(one.name));
  const has = (kind: ClusterResult["result"]): boolean =>
    free.some((one) => one.result === kind && !refused.includes(one.name));
  const unlocks = (names: string[]) => series(names, (cluster) => voice.command("unlock", cluster));
  const lockedOut = free.filter(isLockedOut).map((one) => one.name);
  const steps = present([
    approve.length > 0 && `read the updated plan, then comment ${series(approve, String)}. The apply resumes at once.`,
    has("failed") && `merge a fix, or comment ${voice.command("retry")} to try again. What was applied stays applied.`,
    refused.length > 0 && `merge a fix, or fix the cause and comment ${voice.command("plan")}.`,
    stuck.length > 0 && `repair the state, then comment ${unlocks(stuck)}. The apply resumes at once.`,
    lockedOut.length > 0 && `if the state lock is stale, comment ${unlocks(lockedOut)} to force-unlock it.`,
    has("postponed") && !has("failed") && `wait for the next run, or comment ${voice.command("apply")}.`,
  ]);
  return steps.length > 1
    ? ["**Next:**", ...steps.map((step) => bullet(capitalised(step)))].join("\n")
    : steps.map((step) => `**Next:** ${step}`).join("");
}

/** As many writers as can say something in `room`, each with its share. */
function together(writers: Writer[]): Writer {
  return (room) => {
    const whole = blocks(...writers.map((write) => write(Infinity)));
    if (bytes(whole) <= room) return whole;
    const notice = "*Shortened to fit.* The run's log has the rest.";
    const left = room - bytes(notice) - 2;
    return blocks(...share(writers.slice(0, Math.max(0, left / 600)), left), notice);
  };
}

/** `plan` is the ID of the new plan that awaits approval. */
export function outcomeComment(input: {
  results: ClusterResult[];
  prefix: string;
  url?: string;
  plan?: string;
}): string {
  const voice = commentVoice(input.prefix);
  const results = words.RESULTS.flatMap((kind) => input.results.filter(({ result }) => result === kind));
  const each = (linesOf: (result: ClusterResult) => string[]): string[] =>
    results.flatMap((one) => linesOf(one).map((line) => (results.length > 1 ? `${name(one.name)} · ${line}` : line)));
  const retries = each(({ stages }) => stages.flatMap((stage) => words.retryLines(stage, voice)));
  const assets = each((result) => words.assetsLines(result.assets, voice));
  const commits = [...new Set(results.flatMap(({ commit }) => (commit ? shortSha(commit) : [])))];
  return fit([
    fixed(`## ${titleOf(results)}`),
    { rank: 2, floor: 15_000, write: (room) => overviewOf(results, room) },
    { rank: 1, write: together(results.flatMap((result) => troubleWriters(result, voice))) },
    fixed(nextOf(results, input.plan, voice)),
    { rank: 3, floor: 4000, write: together(listWriter("**Retries**", retries)) },
    { rank: 4, floor: 4000, write: together(listWriter("**Assets**", assets)) },
    { rank: 5, write: together(results.flatMap(changesWriters)) },
    fixed(
      footer(
        commits.length > 0 && `At ${series(commits, code)}`,
        link("Full output", input.url),
        voice.command("help"),
      ),
    ),
  ]);
}

/** A cluster issue. With no blocker, it is about drift. */
export function issueText(input: { cluster: string; blocker?: Blocker; prefix: string }): {
  title: string;
  body: string;
} {
  const { cluster, blocker, prefix } = input;
  const voice = commentVoice(prefix);
  const titles: Partial<Record<Blocker["kind"], string>> = {
    "direct-push": "was changed without a pull request",
    "history-rewritten": "needs approval after a force-push",
    "no-record": "needs approval for its first apply",
  };
  const drift = sentences(
    `Cluster ${name(cluster)} no longer matches the default branch.`,
    `To revert the drift, review the plan, then comment ${voice.command("approve", cluster)}.`,
    "To keep the difference, make the same change in a pull request.",
  );
  const what = blocker ? (titles[blocker.kind] ?? "needs attention") : "has drifted";
  const body = blocks(
    blocker ? explanationText(explain(blocker, voice)) : drift,
    `The plan is in a comment below, and the same commands work here as on a pull request (${voice.command("help")}). Slipway closes this issue once the cluster matches the default branch.`,
  );
  return {
    title: `Cluster ${plainVoice(prefix)
      .name(cluster)
      .replace(/[@#<`]/g, "_")} ${what}`,
    body: `${body}\n`,
  };
}

/** Where each cluster stands, from the events so far. */
export function progressComment({ progress, url }: { progress: Progress[]; url?: string }): string {
  const voice = commentVoice("/");
  const latest = new Map<string, Progress>();
  for (const event of progress) if (event.kind !== "output") latest.set(event.cluster, event);
  const rows = [...latest.values()].map((event) => [
    name(event.cluster),
    event.stage ? name(event.stage) : "–",
    progressWords(event, voice),
  ]);
  return fit([
    fixed("## Applying…"),
    { rank: 1, write: (room) => tableOf(["Cluster", "Stage", "Latest"], rows, room) },
    fixed(footer(link("Follow the run", url))),
  ]);
}
