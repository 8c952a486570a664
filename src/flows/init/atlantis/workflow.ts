import { isMapping, type KeyPath } from "../../../spec/document.ts";
import { childPath, fromRoot } from "../../../spec/paths.ts";
import { addRemark } from "../draft.ts";
import { carry, describeOtherKeys, leaveBehind, projectText, textsAt, type AtlantisProject } from "./carry-over.ts";

/** Flags that Slipway gives itself, or that change nothing for it. */
const NEEDLESS =
  /^-(?:input=false|no-color|upgrade=false|reconfigure|auto-approve|out=.*|-?(?:terragrunt-)?non-interactive)$|^\$\{?PLANFILE\}?$/;
const TAKES_VALUE = /^--?(?:var|var-file|backend-config|out)$/;
const ENGINE_COMMAND =
  /^(terraform|tofu|terragrunt)(?:\$\{?ATLANTIS_TERRAFORM_VERSION\}?)? +(?:run +(?:-- +)?)?(?:init|plan|apply)\b([^|&;<>`\n]*)$/;

/** Carries over what the project's workflow passes to the engine, and lists the rest. */
export function carryWorkflow(project: AtlantisProject): void {
  const { document, draft, layout } = project;
  const name = projectText(project, "workflow");
  const path = ["workflows", name ?? "default"];
  if (name !== undefined && document.get(path) === undefined) {
    addRemark(
      draft,
      "GUESS",
      `Its workflow "${name}" is on the Atlantis server. Add the var files, backend settings and environment that it gives.`,
    );
  }
  for (const text of describeOtherKeys(document, path, ["plan", "apply"]))
    leaveBehind(project, `The workflow's ${text}`);
  for (const stage of ["plan", "apply"]) {
    const steps = document.get([...path, stage, "steps"]);
    for (const index of Array.isArray(steps) ? steps.keys() : []) carryStep(project, [...path, stage, "steps", index]);
  }
  // Atlantis adds this file by itself, after all others.
  const own = childPath(draft.dir, `env/${projectText(project, "workspace") ?? "default"}.tfvars`);
  if (layout.resolve(own).kind === "file") carry(project, "varFiles", [own], own);
}

function carryStep(project: AtlantisProject, path: KeyPath): void {
  const { document } = project;
  const step = document.get(path);
  for (const kind of isMapping(step) ? Object.keys(step) : textsAt(document, path)) {
    const text = (...keys: string[]) =>
      textsAt(document, [...path, kind, ...keys])
        .join(" ")
        .trim();
    const command = text() || text("command");
    const direct = kind === "run" ? ENGINE_COMMAND.exec(command) : null;
    const isBuiltIn = ["init", "plan", "apply"].includes(kind);
    if (direct?.[1] && direct[1] !== "terragrunt") carry(project, "binary", direct[1], command);
    if (isBuiltIn || direct) carryArguments(project, direct?.[2] ?? text("extra_args"));
    else if (kind === "env" && !command) carry(project, `env.${text("name")}`, text("value"), `env: ${text("name")}`);
    else if (kind === "env")
      leaveBehind(project, `\`env: ${text("name")}\`, from a command. Have \`setup\` write it to $SLIPWAY_ENV.`);
    else
      leaveBehind(
        project,
        `The step \`${kind}${command && `: ${command}`}\`.${command && " See `setup`, `ready` and the policy's `checks`."}`,
      );
  }
}

function carryArguments(project: AtlantisProject, line: string): void {
  const { draft, layout } = project;
  const words = splitWords(fillVariables(project, line));
  for (let at = 0; at < words.length; at++) {
    const word = TAKES_VALUE.test(words[at] ?? "") ? `${words[at]}=${words[++at] ?? ""}` : (words[at] ?? "");
    if (NEEDLESS.test(word)) continue;
    const [, flag, value = ""] = /^--?(var|var-file|backend-config)=([^$`]+)$/.exec(word) ?? [];
    const [, name, assigned = ""] = flag === "var-file" ? [] : (/^([^=]+)=([^]*)$/.exec(value) ?? []);
    const key = flag === "var" ? "vars" : flag === "var-file" ? "varFiles" : "backendConfig";
    const file = fromRoot(draft.dir, value);
    const given = Object.keys(draft.settings).filter((one) => one.startsWith("backendConfig"));
    if (!flag || /^[[{]/.test(assigned)) leaveBehind(project, `The argument \`${word}\`.`);
    else if (key === "backendConfig" && given.some((one) => (one === key) === (name !== undefined)))
      leaveBehind(project, `The argument \`${word}\`: \`backendConfig\` is files or values, not both.`);
    else if (name !== undefined) carry(project, `${key}.${name}`, assigned, word);
    else if (key !== "vars" && !value.startsWith("/") && layout.resolve(file).kind === "file")
      carry(project, key, [file], word);
    else leaveBehind(project, `The argument \`${word}\`, which names no file in the repository.`);
  }
}

function fillVariables(project: AtlantisProject, line: string): string {
  const known = new Map([
    ["WORKSPACE", projectText(project, "workspace") ?? "default"],
    ["PROJECT_NAME", projectText(project, "name")],
    ["REPO_REL_DIR", project.draft.dir],
    ["DIR", "."],
  ]);
  return line.replace(/\$\{(\w+)\}|\$(\w+)/g, (all, a?: string, b?: string) => known.get(a ?? b ?? "") ?? all);
}

/** Atlantis joins the arguments, and has a shell split them again. */
function splitWords(line: string): string[] {
  const words = line.match(/(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\S)+/g) ?? [];
  return words.map((word) =>
    word.replace(
      /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/g,
      (_all, single?: string, double?: string, escaped?: string) =>
        single ?? escaped ?? double?.replace(/\\(["\\])/g, "$1") ?? "",
    ),
  );
}
