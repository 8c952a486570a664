import { FIRST_INPUT_RULES } from "../model/inputs.ts";
import {
  WILDCARD,
  CLUSTER_NAME,
  OWN_DIR,
  MAX_PATH,
  REPO_ROOT,
  dedupeReferences,
  isExplicitPath,
  widenGlob,
  type PathReference,
} from "./reference.ts";

const OWN_FOLDER = [
  /\$\(\s*cd\s[^()\n]*\$\(\s*dirname\s[^()\n]*\)"?([\w./-]*)[^()\n]*pwd[^()\n]*\)/g,
  /\$\(\s*dirname\s(?:[^()\n]|\([^()\n]*\))*\)()/g,
  /\$\{(?:0|BASH_SOURCE(?:\[0\])?)%\/\*\}()/g,
];
const TOP_LEVEL = /(?:\$\(|`)\s*git\s+(?:-C\s+\S+\s+)?rev-parse\s+--show-toplevel[^()`\n]*[)`]/g;
const FOLDER_VARIABLE = new RegExp(`\\b(\\w+)=["']?([${OWN_DIR}${REPO_ROOT}])"?([\\w./-]*)`, "g");
const WHOLE_REPOSITORY = new RegExp(`^${REPO_ROOT}(?:/\\.?|/?\\*[*/]*)?$`);
const WORD = /(?:"[^"\n]*"|'[^'\n]*'|\\.|[^\s"'\\;&|()<>`,])+|>+/g;
const WRITES = /^(?:>+|-o|--out|--output|tee)$/;
const TAKES_FOLDER = /^(?:cd|pushd|build|kustomize|-[fkC]|--filename|--chart|-chdir)$/;

/** The paths that a shell command or a script may name. Nothing is run, so most variables stand for anything. */
export function findCommandReferences(command: string, rules: number): PathReference[] {
  let text = command.replace(/(?:^|[ \t])#.*/gm, "").replaceAll("\\\n", " ");
  for (const form of OWN_FOLDER) text = text.replace(form, `${OWN_DIR}$1`);
  if (rules === FIRST_INPUT_RULES) return findInWords(text, false);
  const rooted = text.replace(TOP_LEVEL, REPO_ROOT);
  // A variable may be set more than once, so the text is also read with none filled in.
  const found = [...new Set([rooted, fillFolderVariables(rooted)])].flatMap((one) => findInWords(one, true));
  return dedupeReferences(found.filter(({ path }) => !WHOLE_REPOSITORY.test(path)));
}

/** Fills in variables that hold a known folder, as after `ROOT=$(git rev-parse --show-toplevel)`. */
function fillFolderVariables(text: string): string {
  const folders = new Map(
    [...text.matchAll(FOLDER_VARIABLE)].map(([, name, start, rest]) => [name, `${start}${rest}`]),
  );
  return text.replace(
    /\$(\w+)|\$\{(\w+)\}/g,
    (whole, bare?: string, braced?: string) => folders.get(bare ?? braced) ?? whole,
  );
}

function findInWords(command: string, marksReadFolders: boolean): PathReference[] {
  const text = command
    .replace(/\$SLIPWAY_CLUSTER\b|\$\{SLIPWAY_CLUSTER\}/g, CLUSTER_NAME)
    .replace(/\$PWD\b|\$\{PWD\}|\$\(pwd\)/g, ".")
    .replace(/\$\w+|\$\{[^{}\n]*\}/g, WILDCARD);

  const references: PathReference[] = [];
  let previous = "";
  let entered: string | undefined;
  for (const word of splitWords(text).filter(({ length }) => length < MAX_PATH)) {
    const path = widenGlob(word.replace(/^\*\/(?=[^*])/, `${OWN_DIR}/`));
    const found = {
      path,
      isRead: !WRITES.test(previous),
      mayBeFolder: TAKES_FOLDER.test(previous) || path.includes("/"),
      ...(marksReadFolders && /^(?:-f|--filename)$/.test(previous) && { readsFolder: true }),
    };
    // A pattern needs more than wildcards, or `$DIR/$FILE` would name everything.
    const vague =
      path.includes(WILDCARD) && (path.startsWith(WILDCARD) || !(isExplicitPath(path) || path.includes("/")));
    if (/^(?:cd|pushd)$/.test(previous) && !vague) entered = path;
    else if (!vague && !/^[/>-]/.test(path)) {
      references.push(found);
      if (entered && !path.startsWith(OWN_DIR)) references.push({ ...found, path: `${entered}/${path}` });
    }
    previous = word;
  }
  return dedupeReferences(references);
}

/** Quoted text is given whole, as a path with spaces, and again in parts, as the command of `sh -c`. */
function splitWords(text: string): string[] {
  return (text.match(WORD) ?? []).flatMap((raw) => {
    const word = raw.replace(/\\(.)|["']/g, "$1");
    const parts = word.split(/[\s=;&|()[\]]+|^@|file:\/\//).filter(Boolean);
    return parts.length === 1 && parts[0] === word ? parts : [word, ...parts].filter(Boolean);
  });
}
