// Which engine a root is run with. The wrong one is not harmless: OpenTofu rewrites a Terraform state's providers.
import type { TerraformSettings } from "../../model/cluster.ts";
import type { Layout } from "../../spec/layout.ts";
import { addRemark, type SpecDraft } from "./draft.ts";
import { isSample, readTextFiles, type TextFile } from "./repository-files.ts";

type Binary = NonNullable<TerraformSettings["binary"]>;

/** What this machine, and a root's own files, say of its engine. */
export interface LocalEngines {
  /** By a version file, the lock file, or code that only one of them reads. */
  named?: Binary;
  /** Those whose exact version the root's files give. */
  pinned: Binary[];
  /** The version on PATH that the root allows. */
  installed: Partial<Record<Binary, string>>;
  /** The one that wrote the state or the providers in this clone. */
  lastUsed?: Binary;
}

/** What the rest of the repository says. */
export interface EngineEvidence {
  pipeline?: { binary: Binary; version?: string };
  /** Weaker signs, the strongest first. */
  hint?: { binary: Binary; where: string };
}

const PIPELINE =
  /^\.(?:github|circleci|buildkite)\/.*\.ya?ml$|(?:^|\/)(?:\.gitlab-ci\.yml|Jenkinsfile|[Mm]akefile|[Jj]ustfile|Taskfile\.ya?ml|buildspec[^/]*\.ya?ml|cloudbuild[^/]*\.ya?ml|azure-pipelines\.yml)$|\.(?:sh|bash)$/;
const STEP = String.raw` +(?:-chdir=\S+ +)?(?:init|plan|apply)\b`;
const RUNS = {
  tofu: new RegExp(`opentofu/setup-opentofu|TOFU_VERSION *[:=]|dflook/tofu-(?:plan|apply)|\\btofu${STEP}`),
  terraform: new RegExp(
    `hashicorp/setup-terraform|TERRAFORM_VERSION *[:=]|dflook/terraform-(?:plan|apply)|\\bterraform${STEP}`,
  ),
};
const LOCKED = { tofu: /registry\.opentofu\.org/, terraform: /registry\.terraform\.io/ };
const MENTIONED = { tofu: /install\W+(?:open)?tofu\b/i, terraform: /install\W+terraform\b/i };

export async function readEngineEvidence(layout: Layout, paths: string[]): Promise<EngineEvidence> {
  const read = (name: RegExp) =>
    readTextFiles(
      layout,
      paths.filter((path) => name.test(path) && !isSample(path)),
    );
  const [pipelines, locks, pages] = await Promise.all([
    read(PIPELINE),
    read(/\.terraform\.lock\.hcl$/),
    read(/README\.md$/i),
  ]);
  const theOnly = (files: TextFile[], signs: Record<Binary, RegExp>) => {
    const found = (["tofu", "terraform"] as const).filter((one) => files.some(({ text }) => signs[one].test(text)));
    return found.length === 1 ? found[0] : undefined;
  };
  const commands = pipelines.map((file) => ({ ...file, text: file.text.replace(/^\s*(?:#|-? *name:).*/gm, "") }));
  const binary = theOnly(commands, RUNS);
  const pin = new RegExp(String.raw`\b(?:(?:open)?${binary}|tf)[-_]version *[:=] *["']?v?(\d+\.\d+\.\d+)\b`, "gi");
  const [version, another] = new Set(commands.flatMap(({ text }) => [...text.matchAll(pin)].map(([, one]) => one)));
  const hints = [
    { binary: theOnly(locks, LOCKED), where: "the lock files of other roots" },
    { binary: theOnly(pages, RUNS) ?? theOnly(pages, MENTIONED), where: "the README" },
  ];
  return {
    pipeline: binary && { binary, version: another ? undefined : version },
    hint: hints.find((hint): hint is NonNullable<EngineEvidence["hint"]> => hint.binary !== undefined),
  };
}

/** Gives a draft the `binary` and `version` that it does not have yet. */
export function chooseEngine(draft: SpecDraft, local: LocalEngines, { pipeline, hint }: EngineEvidence): void {
  const given = draft.settings.binary?.value as Binary | undefined;
  const known = given ?? local.named ?? local.lastUsed ?? pipeline?.binary;
  const { binary, guess } = known ? { binary: known, guess: undefined } : guessBinary(local, hint);
  const { version } = draft.settings;
  if (!given && !version && local.named && local.pinned.includes(binary)) return;

  const installed = local.installed[binary];
  const ofPipeline = pipeline?.binary === binary && pipeline.version;
  const chosen =
    version ??
    (local.pinned.includes(binary)
      ? undefined
      : ofPipeline
        ? { value: ofPipeline }
        : installed
          ? { value: installed, guess: "The version on this machine." }
          : undefined);
  draft.settings = { ...draft.settings, binary: { value: binary, guess }, ...(chosen && { version: chosen }) };
  if (!chosen && !local.pinned.includes(binary))
    addRemark(draft, "GUESS", `Nothing gives the version of ${binary}. Set \`version\`, and Slipway downloads it.`);
}

/** Terraform is the safer guess: it fails on a state of OpenTofu's, where OpenTofu would take over one of Terraform's. */
function guessBinary({ installed }: LocalEngines, hint: EngineEvidence["hint"]): { binary: Binary; guess: string } {
  const check = "Check it before the first apply: the other engine may not read the state afterwards.";
  if (hint) return { binary: hint.binary, guess: `From ${hint.where}. ${check}` };
  const binary = installed.tofu && !installed.terraform ? "tofu" : "terraform";
  const isAlone = Object.values(installed).filter(Boolean).length === 1;
  return {
    binary,
    guess: `${isAlone ? "The only engine on this machine." : "Nothing says whether it is terraform or tofu."} ${check}`,
  };
}
