import { dump } from "js-yaml";
import { buildObjectCreation, registerSecretData } from "../../kube/changes.ts";
import { withKubeClient } from "../../kube/client.ts";
import { ApiDiscovery } from "../../kube/discovery.ts";
import { catchAsOutcome } from "../../kube/errors.ts";
import { isSelfDeletingJob } from "../../kube/jobs.ts";
import { NO_SAVED_PLAN, OPENED_FOR_PLANNING } from "../../kube/messages.ts";
import { qualifiedKind } from "../../kube/object.ts";
import { writeKubePlanJson } from "../../kube/plan-json.ts";
import { waitUntilReady } from "../../kube/wait.ts";
import { canonical } from "../../lib/digest.ts";
import { failed, type Outcome } from "../../model/diagnostic.ts";
import type { ApplyReport, AttemptContext, OnChange, StagePlanRequest } from "../../model/engine.ts";
import type { PlannedStage } from "../../model/plan.ts";
import { ApplyLog, clearApplyLog, readApplyLog, reportFromLog } from "./apply-log.ts";
import { applyManifestsPlan } from "./apply.ts";
import { locateManifests } from "./locate.ts";
import { planManifests, type ManifestsPlan } from "./plan.ts";
import { readStageManifests, type SourceManifest } from "./source.ts";
import type { ConnectedStage, ManifestsStage } from "./stage.ts";

/** The part of the engine that is loaded on first use. Between calls it keeps only the last plan. */
export class LoadedManifestsEngine {
  readonly #stage: ManifestsStage;
  #lastPlan?: ManifestsPlan;
  #applied = false;

  constructor(stage: ManifestsStage) {
    this.#stage = stage;
  }

  async plan(request: StagePlanRequest, attempt: AttemptContext): Promise<Outcome<PlannedStage>> {
    this.#lastPlan = undefined;
    this.#applied = false;
    clearApplyLog(this.#stage.context.scratch);
    return this.#connect(attempt, async (stage) => {
      this.#lastPlan = await planManifests(stage, request.destroy ? [] : await this.#readManifests(attempt), request);
      return this.#lastPlan.planned;
    });
  }

  preview(attempt: AttemptContext): Promise<Outcome<Pick<PlannedStage, "changes" | "pins">>> {
    const { secrets } = this.#stage.context;
    return catchAsOutcome(async () => {
      const declared = await locateManifests(await this.#readManifests(attempt));
      return {
        changes: declared.map(({ address, object }) => buildObjectCreation(address, object, secrets)),
        pins: {},
      };
    }, secrets);
  }

  async planFile(): Promise<string> {
    if (!this.#lastPlan) throw new Error(NO_SAVED_PLAN);
    return writeKubePlanJson(this.#stage.context.scratch, {
      engine: "manifests",
      changes: this.#lastPlan.operations.map(({ change, live, declared }) => ({
        change,
        live,
        wanted: declared?.object,
      })),
      objects: this.#lastPlan.declared.map(({ object }) => object),
      hooks: [],
    });
  }

  async apply(attempt: AttemptContext, onChange: OnChange): Promise<ApplyReport> {
    const { phase, scratch } = this.#stage.context;
    const plan = this.#applied ? undefined : this.#lastPlan;
    const log = new ApplyLog(scratch, onChange);
    this.#applied = true;
    let outcome: Outcome<void>;
    if (phase !== "apply") outcome = failed({ summary: OPENED_FOR_PLANNING });
    else if (!plan) outcome = failed({ summary: NO_SAVED_PLAN });
    else outcome = await this.#connect(attempt, (stage) => applyManifestsPlan(stage, plan, log));
    if (outcome.ok) log.finish();
    return reportFromLog(outcome, log);
  }

  recoverApply(): ApplyReport {
    return readApplyLog(this.#stage.context.scratch);
  }

  async ready(attempt: AttemptContext, onWaiting: (reason: string) => void): Promise<Outcome<void>> {
    if (!this.#lastPlan) return failed({ summary: NO_SAVED_PLAN });
    const { declared, request } = this.#lastPlan;
    const only = request.only && new Set(request.only);
    const awaited = declared
      .filter(({ address }) => only?.has(address) ?? true)
      .map(({ ref, address, object }) => ({ ...ref, address, mayBeGone: isSelfDeletingJob(object) }));
    const { secrets } = this.#stage.context;
    return this.#connect(attempt, ({ client }) =>
      waitUntilReady(client, awaited, (why) => onWaiting(secrets.redact(why)), {
        timeoutMs: attempt.timeoutMs,
        secrets,
      }),
    );
  }

  /** Secrets, and objects that repeat one, get a file of their own, so that the rest can be committed unencrypted. */
  rendered(): { path: string; content: string; sensitive: boolean }[] {
    const { secrets } = this.#stage.context;
    const documents = (this.#lastPlan?.declared ?? []).map(({ object }) => {
      const json = canonical(object);
      const sensitive = qualifiedKind(object) === "Secret" || secrets.foundIn(json);
      return { sensitive, text: dump(JSON.parse(json), { lineWidth: -1 }) };
    });
    return [false, true].flatMap((sensitive) => {
      const texts = documents.filter((one) => one.sensitive === sensitive).map(({ text }) => text);
      const path = sensitive ? "secrets.yaml" : "manifests.yaml";
      return texts.length > 0 ? [{ path, content: texts.join("---\n"), sensitive }] : [];
    });
  }

  async #readManifests(attempt: AttemptContext): Promise<SourceManifest[]> {
    const manifests = await readStageManifests(this.#stage, attempt);
    for (const { object } of manifests) registerSecretData(object, this.#stage.context.secrets);
    return manifests;
  }

  #connect<T>(attempt: AttemptContext, act: (stage: ConnectedStage) => Promise<T>): Promise<Outcome<T>> {
    const { shell, context } = this.#stage;
    return withKubeClient(attempt, { shell, secrets: context.secrets }, (client) =>
      act({ ...this.#stage, attempt, client, discovery: new ApiDiscovery(client) }),
    );
  }
}
