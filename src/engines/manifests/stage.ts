import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { dump } from "js-yaml";
import { creationOf, learnSecrets } from "../../kube/changes.ts";
import { withClient } from "../../kube/client.ts";
import { Discovery } from "../../kube/discovery.ts";
import { outcomeOf } from "../../kube/failure.ts";
import { typeOf } from "../../kube/object.ts";
import { awaitReady } from "../../kube/wait.ts";
import { canonical } from "../../lib/digest.ts";
import { failed, type Outcome } from "../../model/diagnostic.ts";
import type { ApplyReport, AttemptContext, OnChange, StagePlanRequest } from "../../model/engine.ts";
import type { PlannedStage } from "../../model/plan.ts";
import { applyPlan } from "./apply.ts";
import { locate } from "./declared.ts";
import { makePlan, type SavedPlan } from "./plan.ts";
import type { Site, Visit } from "./site.ts";
import { readSource, type Written } from "./source.ts";
import { expires } from "./step.ts";
import { forgetTrail, readTrail, Trail } from "./trail.ts";

const NO_PLAN = "There is no plan to work from: the last one failed, or none was made.";

/** The engine's calls, and the last plan, which is all that it remembers between them. */
export class ManifestsStage {
  readonly #site: Site;
  #last?: SavedPlan;
  #applied = false;

  constructor(site: Site) {
    this.#site = site;
  }

  async plan(request: StagePlanRequest, attempt: AttemptContext): Promise<Outcome<PlannedStage>> {
    this.#last = undefined;
    this.#applied = false;
    forgetTrail(this.#site.context.scratch);
    return this.#visit(attempt, async (visit) => {
      this.#last = await makePlan(visit, request.destroy ? [] : await this.#read(attempt), request);
      return this.#last.planned;
    });
  }

  preview(attempt: AttemptContext): Promise<Outcome<Pick<PlannedStage, "changes" | "pins">>> {
    const { secrets } = this.#site.context;
    return outcomeOf(async () => {
      const declared = await locate(await this.#read(attempt));
      return { changes: declared.map(({ address, object }) => creationOf(address, object, secrets)), pins: {} };
    }, secrets);
  }

  async planFile(): Promise<string> {
    if (!this.#last) throw new Error(NO_PLAN);
    const changes = this.#last.steps.map(({ change: { address, action }, live, declared }) => ({
      address,
      action,
      before: live ? { ...live, metadata: { ...live.metadata, managedFields: undefined } } : null,
      after: declared?.object ?? null,
    }));
    const objects = this.#last.declared.map(({ object }) => object);
    const file = join(this.#site.context.scratch, "plan.json");
    await writeFile(file, canonical({ format: 1, engine: "manifests", changes, objects }), { mode: 0o600 });
    return file;
  }

  async apply(attempt: AttemptContext, onChange: OnChange): Promise<ApplyReport> {
    const { phase, scratch } = this.#site.context;
    const plan = this.#applied ? undefined : this.#last;
    const trail = new Trail(scratch, onChange);
    this.#applied = true;
    let outcome: Outcome<void>;
    if (phase !== "apply") outcome = failed({ summary: "A stage that was opened for planning cannot be applied." });
    else if (!plan) outcome = failed({ summary: NO_PLAN });
    else outcome = await this.#visit(attempt, (visit) => applyPlan(visit, plan, trail));
    if (outcome.ok) trail.finish();
    return { outcome, started: trail.started, completed: trail.completed, killed: false };
  }

  recoverApply(): ApplyReport {
    return readTrail(this.#site.context.scratch);
  }

  async ready(attempt: AttemptContext, onWaiting: (reason: string) => void): Promise<Outcome<void>> {
    if (!this.#last) return failed({ summary: NO_PLAN });
    const { declared, request } = this.#last;
    const only = request.only && new Set(request.only);
    const awaited = declared
      .filter(({ address }) => only?.has(address) ?? true)
      .map(({ ref, address, object }) => ({ ...ref, address, mayBeGone: expires(object) }));
    const { secrets } = this.#site.context;
    return this.#visit(attempt, ({ client }) => awaitReady(client, awaited, (why) => onWaiting(secrets.redact(why))));
  }

  /** Secrets, and objects that repeat one, are kept apart, so that the rest can be committed in the clear. */
  rendered(): { path: string; content: string; sensitive: boolean }[] {
    const { secrets } = this.#site.context;
    const documents = (this.#last?.declared ?? []).map(({ object }) => {
      const json = canonical(object);
      const sensitive = typeOf(object) === "Secret" || secrets.foundIn(json);
      return { sensitive, text: dump(JSON.parse(json), { lineWidth: -1 }) };
    });
    return [false, true].flatMap((sensitive) => {
      const texts = documents.filter((one) => one.sensitive === sensitive).map(({ text }) => text);
      const path = sensitive ? "secrets.yaml" : "manifests.yaml";
      return texts.length > 0 ? [{ path, content: texts.join("---\n"), sensitive }] : [];
    });
  }

  async #read(attempt: AttemptContext): Promise<Written[]> {
    const written = await readSource(this.#site, attempt);
    for (const { object } of written) learnSecrets(object, this.#site.context.secrets);
    return written;
  }

  #visit<T>(attempt: AttemptContext, act: (visit: Visit) => Promise<T>): Promise<Outcome<T>> {
    const { shell, context } = this.#site;
    return withClient(attempt, { shell, secrets: context.secrets }, (client) =>
      act({ ...this.#site, attempt, client, discovery: new Discovery(client) }),
    );
  }
}
