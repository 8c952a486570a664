// Judges Slipway by what the engine really did. Each object's provisioners write to a log, and the scenario adds what
// people did, so the order of the lines is the order of events.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The object whose value is read from outside the repository, and so can change after an approval. */
export const OUTSIDE = "outside";

export function createEventLog(dir: string, repository: string, step: string) {
  const [log, script, outside] = ["events.log", "events.sh", "outside.txt"].map((name) => join(dir, name));
  writeFileSync(log, "");
  writeFileSync(
    script,
    `holder=$(git --git-dir=${repository} show slipway/ledger:clusters/prod.json | tr -d ' \\n' |
  sed -n 's/.*"holder":{"kind":"run","run":\\([0-9]*\\).*/\\1/p')
echo "$ACTION $THING $VALUE $GITHUB_RUN_ID $holder" >> ${log}
if [ "$ACTION" = create ]; then
  ${step}
  echo "made $THING $VALUE $GITHUB_RUN_ID" >> ${log}
fi
`,
  );
  const provisioner = (when: string) => `  provisioner "local-exec" {
    when    = ${when}
    command = "ACTION=${when} THING=\${each.key} VALUE=\${self.triggers_replace}; . ${script}"
  }`;
  const note = (...words: unknown[]) => appendFileSync(log, `${words.join(" ")}\n`);
  const lines = () =>
    readFileSync(log, "utf8")
      .split("\n")
      .filter(Boolean)
      .map((line) => line.split(" "));
  return {
    note,
    lines,
    setOutside: (value: string) => writeFileSync(outside, value),
    /** One object for each file of `things/`, replaced whenever the file changes. */
    root: `terraform {\n  backend "local" {}\n}
resource "terraform_data" "thing" {
  for_each = merge(
    { for name in fileset("\${path.module}/things", "*") : name => file("\${path.module}/things/\${name}") },
    { ${OUTSIDE} = file("${outside}") },
  )
  triggers_replace = each.value
${provisioner("create")}
${provisioner("destroy")}
}\n`,
  };
}

/**
 * The broken promises in a log. The scenario's own lines are `merged THING VALUE` (a value that starts with "gone"
 * removes it), `approved VALUE`, `started RUN`, and `lost RUN` when the engine was killed before it saved its state.
 */
export function findViolations(lines: string[][]): string[] {
  const violations: string[] = [];
  const approved = new Set<string>();
  const versions = new Map<string, string[]>();
  const tipAtStart = new Map<string, Map<string, number>>();
  const madeBy = new Map<string, string>();

  for (const words of lines) {
    const [action, thing, value, run, holder] = words;
    const known = versions.get(thing) ?? [];
    const broken = (promise: string) => violations.push(`${promise}: ${words.join(" ")}`);
    if (action === "approved") approved.add(thing);
    if (action === "merged") versions.set(thing, [...known, value]);
    if (action === "started")
      tipAtStart.set(thing, new Map([...versions].map(([name, all]) => [name, all.length - 1])));
    if (action === "lost") for (const [key, by] of madeBy) if (by === thing) madeBy.delete(key);
    if ((action === "create" || action === "destroy") && holder !== run) broken("A writer without the lock");
    if (action === "destroy" && !known.slice(known.indexOf(value) + 1).some((later) => approved.has(later))) {
      broken("Destroyed without approval");
    }
    if (action === "create") {
      if (!approved.has(value) || !known.includes(value)) broken("Created without approval");
      if (known.includes(value) && known.indexOf(value) < (tipAtStart.get(run)?.get(thing) ?? 0))
        broken("Something removed came back");
      if (madeBy.has(`${thing} ${value}`)) broken("Applied twice");
    }
    if (action === "made") madeBy.set(`${thing} ${value}`, run);
  }
  return violations;
}
