import { holderOf } from "../model/cluster.ts";
import { isPlainSetting, listCredentialsWithin } from "../model/credential-variables.ts";
import { failed, succeeded, type Outcome } from "../model/diagnostic.ts";
import type { Env } from "../model/shell.ts";
import type { ClusterRun } from "./cluster-run.ts";

const TAIL_LINES = 30;

/** Runs the spec's `setup`, and gives what it wrote to `$SLIPWAY_ENV`. All but plain settings become secrets. */
export async function runSetup(
  clusterRun: ClusterRun,
  command: string,
  env: Env,
  signal: AbortSignal,
): Promise<Outcome<Env>> {
  const { host, cluster, secrets } = clusterRun;
  const holder = holderOf(cluster, "setup");
  const file = `${clusterRun.scratch}/setup.env`;
  await host.disk.write(file, "");
  const exit = await host.shell.run({
    progress: {},
    run: command,
    cwd: `${clusterRun.root}/${holder.dir}`,
    env: { ...env, SLIPWAY_ENV: file },
    signal,
  });
  const exported = readExports(new TextDecoder().decode(await host.disk.read(file)));
  await host.disk.remove(file);
  for (const value of exported.values) [value, ...listCredentialsWithin(value)].forEach((one) => secrets.add(one));
  for (const value of exported.settings) secrets.addSetting(value);

  // Its output is held back until now, when the values to redact are known.
  const lines = secrets.redact(`${exit.stdout}\n${exit.stderr}`).split("\n").filter(Boolean);
  for (const line of lines) clusterRun.print(line);
  const at = { file: holder.file, key: "setup" };
  if (exit.code !== 0) {
    return failed({
      summary: `setup ${exit.code === null ? "was stopped" : `exited with code ${exit.code}`}`,
      detail: lines.slice(-TAIL_LINES).join("\n"),
      at,
    });
  }
  if (exported.badLine === undefined) return succeeded(exported.env);
  return failed({
    summary: `Line ${exported.badLine} that setup wrote to $SLIPWAY_ENV is not NAME=value`,
    fix: "Write one NAME=value a line. For several lines, write NAME<<END, then the lines, then END.",
    class: "permanent",
    at,
  });
}

/** The format of `$GITHUB_ENV`. `values` are the secrets, with the lines that could not be read: they may be parts of one. */
export function readExports(text: string): { env: Env; values: string[]; settings: string[]; badLine?: number } {
  const lines = text.split(/\r?\n/);
  const env = new Map<string, string>();
  const values: string[] = [];
  const settings: string[] = [];
  let badLine: number | undefined;
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? "";
    if (line.trim() === "" || line.startsWith("#")) continue;
    const [, name, operator, rest = ""] = /^(?:export )?([A-Za-z_]\w*)(=|<<)(.*)$/.exec(line) ?? [];
    const end = operator === "<<" ? lines.indexOf(rest, index + 1) : index;
    if (name === undefined || end < 0) {
      badLine ??= index + 1;
      values.push(line);
      continue;
    }
    const value = operator === "<<" ? lines.slice(index + 1, end).join("\n") : rest;
    env.set(name, value);
    (isPlainSetting(name, value) ? settings : values).push(value);
    index = end;
  }
  return { env: Object.fromEntries(env), values, settings, badLine };
}
