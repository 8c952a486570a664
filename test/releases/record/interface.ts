// What users of a release have written against: inputs, outputs, commands, flags and keys.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runCli } from "../../support/cli.ts";
import { writeFiles } from "../../support/temp.ts";
import { toJson } from "../support/snapshot.ts";

const all = (text: string, pattern: RegExp) => [...new Set([...text.matchAll(pattern)].map(([, found]) => found))];

export async function recordInterface(folder: string, release: string): Promise<void> {
  const help = async (...command) => (await runCli(release, [...command, "--help"])).stdout;
  const flagsIn = (text) => all(text, /^ {2}(?:-\w, )?(--[\w-]+(?: <[^>]+>)?)/gm);
  const overview = await help();
  const cli = { "": flagsIn(overview) };
  for (const command of all(/^Commands:\n([^]*?)\n\n/m.exec(overview)[1], /^ {2}(\w+)/gm)) {
    if (command !== "help") cli[command] = flagsIn(await help(command));
  }

  const page = readFileSync(join(release, "docs", "commands.md"), "utf8");
  const rows = all(page, /^\| (`\/.*?) \| /gm);
  const commands = all([...rows, /^Prow's.*/m.exec(page)[0]].join("\n"), /`(\/[^`]+)`/g);

  await writeFiles(folder, { "cli.json": toJson(cli), "commands.json": toJson(commands) });
  const copies = { "action.yml": "action.yml", schemas: "schemas", workflows: "examples/workflows" };
  for (const [name, path] of Object.entries(copies))
    cpSync(join(release, path), join(folder, name), { recursive: true });
}
