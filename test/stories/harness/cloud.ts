import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { attributesBetween, type Change } from "../../../src/model/change.ts";
import { failed, succeeded, type Diagnostic } from "../../../src/model/diagnostic.ts";
import type { ApplyReport, Engine, StageContext } from "../../../src/model/engine.ts";
import { ABSENT, mapOf, UNKNOWN, valueOf } from "../../../src/model/value.ts";
import type { Files } from "../../simulation/git.ts";
import { declaredOutputs, planOutputs, type Outputs } from "./outputs.ts";

/** A new `triggers_replace` forces a replacement. */
const ATTRIBUTES = ["input", "triggers_replace"];

type Resource = { id?: string; input?: unknown; triggers_replace?: unknown };
/** By address. */
type Resources = Map<string, Resource>;

/** What runs, and an engine that changes it. Unlike the simulation's engine, it fails only where a story says so. */
export class Cloud {
  /** Each use of an engine, in order. */
  readonly calls: { call: "plan" | "apply" | "outputs"; cluster: string; stage: string; phase: string }[] = [];
  /** The addresses that each apply changed, if it succeeded. */
  readonly applies: string[][] = [];
  /** What `file("PATH")` reads, by path. It lies outside git, so it changes a plan with no commit. */
  readonly outside = new Map<string, string>();
  /** By address: what a plan of it alone takes in, though no state tells of it. */
  readonly takesIn = new Map<string, string[]>();
  /** Addresses that the next apply leaves out with no word, as OpenTofu may in a targeted plan. */
  readonly skipOnce = new Set<string>();
  /** By the state's path, so a cluster that is renamed keeps what it has. */
  private readonly states = new Map<string, Resources>();
  private readonly outputs = new Map<string, Outputs>();
  private readonly failures: { call: string; address?: string; error: Diagnostic }[] = [];
  /** As `PATH ADDRESS`: what was changed by hand and not applied since, which a plan shows as drift. */
  private readonly drifted = new Set<string>();
  private created = 0;

  /** Each resource's attributes, by name. */
  state(path: string): Record<string, Resource> {
    return Object.fromEntries([...(this.states.get(path) ?? [])].map(([address, one]) => [address.split(".")[1], one]));
  }

  /** Sets a resource's `input` outside git. `undefined` deletes the resource. */
  changeByHand(path: string, name: string, input: unknown, type = "terraform_data"): void {
    const [resources, address] = [this.states.get(path) ?? new Map(), `${type}.${name}`];
    this.states.set(path, resources);
    this.drifted.add(`${path} ${address}`);
    if (input === undefined) resources.delete(address);
    else resources.set(address, { ...resources.get(address), input });
  }

  /** The next plan or apply fails, once. With `address`, an apply carries out the changes before that one. */
  failNext(call: "plan" | "apply", { address, ...error }: Partial<Diagnostic> = {}): void {
    this.failures.push({ call, address, error: { summary: "Quota exceeded", class: "permanent", ...error } });
  }

  openEngine(
    { cluster, stage, phase, secrets }: StageContext,
    files: Files,
    wait: (label: string) => Promise<void>,
  ): Engine {
    const { dir, backendConfig } = stage.engine;
    const { path } = backendConfig.values;
    const begin = async (call: "plan" | "apply") => {
      await wait(`engine: ${call} ${path}`);
      this.calls.push({ call, cluster: cluster.name, stage: stage.name, phase });
    };
    let wanted: Resources;
    let changes: Change[];
    let outputsAfter: (resources: Resources) => Outputs;
    const text = sourceIn(files, dir);
    return {
      init: async () => succeeded(undefined),
      plan: async ({ destroy, replace, only, vars, given }) => {
        await begin("plan");
        const failure = this.takeFailure("plan");
        if (failure) return failed(failure);
        const live = this.states.get(path);
        const read = (expression: string) => this.evaluate(expression, vars, given);
        wanted = destroy ? new Map() : declaredIn(text, read);
        outputsAfter = (resources) =>
          declaredOutputs(destroy ? "" : text, (expression) => {
            const [, address, attribute] = /^(terraform_data\.\w+)\.(\w+)$/.exec(expression) ?? [];
            return address ? resources.get(address)?.[attribute] : read(expression);
          });
        changes = [...new Set([...(live?.keys() ?? []), ...wanted.keys()])]
          .filter((address) => only?.some((one) => one === address || this.takesIn.get(one)?.includes(address)) ?? true)
          .sort()
          .flatMap((address) => changeOf(address, live?.get(address), wanted.get(address), replace) ?? []);
        // A preview's name comes back after its teardown.
        const state = (cluster.previewOf ? live?.size : live)
          ? { blank: false, identity: `lineage of ${path}` }
          : { blank: true };
        const pins = { tofu: "1.11.5" };
        // The `input` of an EKS resource is its version.
        const versions = [...wanted]
          .filter(([address]) => address.startsWith("aws_eks_"))
          .map(([address, { input }]) => ({
            address,
            type: address.split(".")[0],
            live: live?.get(address)?.input,
            wanted: input,
          }));
        const drift = changes
          .filter(({ address }) => this.drifted.has(`${path} ${address}`))
          .map(({ address, type }) => ({
            address,
            type,
            action: live.has(address) ? "update" : "delete",
            attributes: [],
          }));
        const isKept = (address) => !changes.some((one) => one.address === address && one.action !== "update");
        const after = [...wanted].map(([address, one]) => [
          address,
          { ...one, id: isKept(address) ? live?.get(address)?.id : undefined },
        ]);
        const outputs = planOutputs(this.outputs.get(path) ?? {}, outputsAfter(new Map(after)), secrets.hmac);
        return succeeded({
          kind: "planned",
          changes,
          drift,
          ...outputs,
          hooks: [],
          notes: [],
          pins,
          versions,
          ...(only && { addresses: [...wanted.keys()] }),
          ...state,
        });
      },
      planFile: async () => "/scratch/plan.json",
      apply: async (_, onChange) => {
        await begin("apply");
        const report: ApplyReport = { outcome: succeeded(undefined), started: [], completed: [], killed: false };
        for (const { address, action } of changes) {
          if (this.skipOnce.delete(address)) continue;
          report.started.push(address);
          onChange(address, "started");
          const failure = this.takeFailure("apply", address);
          onChange(address, failure ? "failed" : "completed");
          if (failure) return { ...report, outcome: failed({ ...failure, address }) };
          this.carryOut(path, address, action, wanted.get(address));
          report.completed.push(address);
        }
        this.applies.push(report.completed);
        this.outputs.set(path, outputsAfter(this.states.get(path) ?? new Map()));
        return report;
      },
      outputs: async () => {
        if (phase === "plan") this.calls.push({ call: "outputs", cluster: cluster.name, stage: stage.name, phase });
        return succeeded(this.outputs.get(path) ?? {});
      },
    };
  }

  private evaluate(expression: string, vars, given): unknown {
    if (expression.startsWith("file(")) return this.outside.get(expression.slice(6, -2));
    if (expression.startsWith("var.")) return vars[expression.slice(4)];
    const [, state, name] = /^data\.terraform_remote_state\.(\w+)\.outputs\.(\w+)$/.exec(expression) ?? [];
    if (!state) return JSON.parse(expression);
    return (given?.[state] ?? this.outputs.get(`/states/${state}.tfstate`))?.[name]?.value;
  }

  private takeFailure(call: string, address?: string): Diagnostic | undefined {
    const index = this.failures.findIndex((one) => one.call === call && (one.address ?? address) === address);
    return index < 0 ? undefined : this.failures.splice(index, 1)[0].error;
  }

  private carryOut(path: string, address: string, action: Change["action"], wanted?: Resource): void {
    const live = this.states.get(path) ?? new Map();
    this.states.set(path, live);
    this.drifted.delete(`${path} ${address}`);
    if (action === "delete") live.delete(address);
    else live.set(address, { ...wanted, id: action === "update" ? live.get(address).id : `i${++this.created}` });
  }
}

function sourceIn(files: Files, dir: string): string {
  const isInDir = (path: string) => path.endsWith(".tf") && posix.dirname(path) === dir;
  return Object.entries(files)
    .flatMap(([path, content]) => (isInDir(path) ? content : []))
    .join("\n");
}

/** Reads only what `root` writes: resources with each attribute on its own line. */
function declaredIn(source: string, evaluate: (expression: string) => unknown): Resources {
  const blocks = [...source.matchAll(/^resource "(\w+)" "(\w+)" \{\n(.*?)^\}/gms)];
  return new Map(
    blocks.map(([, type, name, body]) => {
      const lines = [...body.matchAll(/^ *(\w+) = (.*)$/gm)].filter(([, key]) => ATTRIBUTES.includes(key));
      return [`${type}.${name}`, Object.fromEntries(lines.map(([, key, text]) => [key, evaluate(text)]))];
    }),
  );
}

function changeOf(address: string, before?: Resource, after?: Resource, replace: string[] = []): Change | undefined {
  const differs = (key: string) => !isDeepStrictEqual(before?.[key], after?.[key]);
  const requested = before && after && !differs("triggers_replace") && replace.includes(address);
  const replaced = requested || differs("triggers_replace");
  if (before && after && !replaced && !differs("input")) return undefined;
  const action = !before ? "create" : !after ? "delete" : replaced ? "replace" : "update";
  const valueFor = (resource: Resource, id?: string) =>
    mapOf([...ATTRIBUTES.map((key) => [key, valueOf(resource[key] ?? null)]), ["id", id ? valueOf(id) : UNKNOWN]]);
  const from = before ? valueFor(before, before.id) : ABSENT;
  const to = after && valueFor(after, action === "update" ? before.id : undefined);
  const options = { keepUnchanged: action !== "update", forcing: action === "replace" ? [["triggers_replace"]] : [] };
  return {
    address,
    type: address.split(".")[0],
    action,
    ...(before && { object: before.id }),
    ...(requested && { cause: "request" }),
    attributes: to ? attributesBetween(from, to, options) : [],
  };
}
