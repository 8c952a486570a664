import { posix } from "node:path";
import picomatch from "picomatch";

/**
 * The files of a folder that may choose a version of OpenTofu or Terraform, the strongest first. mise's rank as in
 * mise. `miseEnvs` are the environments whose files count, the strongest last, as in `MISE_ENV`.
 */
function versionFilePatterns(miseEnvs: string[]): string[] {
  const stems = [".mise", "mise", ".rtx", "mise/config", ".mise/config"];
  const grouped = [".config/mise", ".config/mise/mise", ".config/mise/config"];
  const variants = [...miseEnvs.toReversed().flatMap((env) => [`.${env}.local`, `.${env}`]), ".local"];
  const configs = (some: string[], variant = "") => some.map((stem) => `${stem}${variant}.toml`);
  return [
    ...[".opentofu-version", ".terraform-version", ".tfswitchrc", ".tfswitch.toml"],
    ...variants.flatMap((variant) => configs([...stems, ...grouped], variant)),
    ...[...configs(stems), ".mise/conf.d/*.toml", ...configs(grouped), ".config/mise/conf.d/*.toml"],
    ".tool-versions",
  ];
}

/** Every file that may bear on the choice, in any of mise's environments. */
const ALL_PATTERNS = [
  ...versionFilePatterns(["*"]),
  ...["", "mise/", ".mise/", ".config/", ".config/mise/"].flatMap((dir) => [`${dir}mise.lock`, `${dir}mise.*.lock`]),
];

/** The names in a folder below the one that is searched, which is ".". None when there is no such folder. */
type ListNames = (folder: string) => Iterable<string>;

export function listVersionFilesInForce(list: ListNames, miseEnvs: string[]): string[] {
  return findMatches(versionFilePatterns(miseEnvs), list);
}

export function listAllVersionFiles(list: ListNames): string[] {
  return findMatches(ALL_PATTERNS, list);
}

export function isVersionFile(path: string): boolean {
  return /mise|rtx|version|tfswitch/.test(path) && ALL_PATTERNS.some((pattern) => matches(path, `**/${pattern}`));
}

function findMatches(patterns: string[], list: ListNames): string[] {
  const top = new Set([...list(".")].filter((name) => name.startsWith(".") || name.startsWith("mise")));
  const found = patterns.flatMap((pattern) => {
    const [folder, wanted] = [posix.dirname(pattern), posix.basename(pattern)];
    const names = folder === "." ? [...top] : top.has(folder.split("/")[0] ?? "") ? [...list(folder)] : [];
    const chosen = names.filter((name) => name === wanted || (name.includes(".") && matches(name, wanted)));
    // Of mise's fragments, the last in the alphabet wins.
    return chosen
      .sort()
      .reverse()
      .map((name) => posix.join(folder, name));
  });
  return [...new Set(found)];
}

const matchers = new Map<string, (path: string) => boolean>();

function matches(path: string, pattern: string): boolean {
  if (!pattern.includes("*")) return false;
  if (!matchers.has(pattern)) matchers.set(pattern, picomatch(pattern, { dot: true }));
  return matchers.get(pattern)?.(path) ?? false;
}
