import type { ClusterGate } from "../model/approval.ts";
import { changeKey, destroys, type Change } from "../model/change.ts";
import type { ChangeView } from "../model/view.ts";
import { changeHeadline, isListed, summariseCounts } from "./change.ts";
import { groupBy } from "./group-by.ts";
import { alertBlock, codeBlock, codeSpan, detailsBlock, escapeBlockLine, escapeName, joinBlocks } from "./markdown.ts";
import { formatCount, joinList, joinSentences, nonEmpty, plural } from "./phrases.ts";
import { andMore, byteLength, linesByteLength, takeLines } from "./size-limit.ts";
import { pathText } from "./value.ts";

/** The alert lists this many. The rest go in a collapsed block below it. */
const MAX_IN_ALERT = 8;

export interface Destruction {
  cluster: string;
  change: Change<unknown>;
  isProtected: boolean;
  forcedBy: NonNullable<ChangeView["forcedBy"]>;
}

/** Every deletion and replacement: protected ones first, then those with a role such as cluster or data. */
export function listDestructions(clusterGates: Pick<ClusterGate, "cluster" | "record" | "protected">[]): Destruction[] {
  const all = clusterGates.flatMap(({ cluster, record, protected: addresses }) => {
    const protectedSet = new Set(addresses);
    return record.plan.stages.flatMap((stage) => {
      if (stage.kind !== "planned") return [];
      const views = record.view.stages?.find((view) => view.name === stage.name)?.changes ?? [];
      const forced = new Map(views.map(({ key, forcedBy }) => [key, forcedBy]));
      return stage.changes.filter(destroys).map((change) => ({
        cluster,
        change,
        isProtected: isListed(protectedSet, change),
        forcedBy:
          forced.get(changeKey(change)) ??
          change.attributes.filter(({ forces }) => forces).map(({ path }) => ({ path: pathText(path) })),
      }));
    });
  });
  const weight = ({ isProtected, change: { role } }: Destruction): number =>
    Number(isProtected) * 4 + Number(role !== undefined) + Number(role === "cluster" || role === "data");
  return all.sort((a, b) => weight(b) - weight(a));
}

export function describeCause({ change, forcedBy }: Destruction, quote: (value: string) => string): string {
  const attribute = ({ path, before, after }: Destruction["forcedBy"][number]): string =>
    before === undefined || after === undefined ? quote(path) : `${quote(path)}: ${quote(before)} → ${quote(after)}`;
  if (change.remnant === "deposed") return "It is a deposed object, left over from an earlier replacement.";
  if (change.action !== "replace") return "";
  if (forcedBy.length > 0) return `Forced by ${joinList(forcedBy, attribute, "and", 2)}.`;
  if (change.remnant === "tainted") return "A failed apply left it tainted.";
  if (change.cause === "request") return "The replacement was requested.";
  return change.cause === "trigger" ? `Forced by ${quote("replace_triggered_by")}.` : "";
}

export function describeDestruction({ action, createsFirst }: Change<unknown>): string {
  if (action === "delete") return "will be destroyed";
  return createsFirst ? "will be replaced (create before destroy)" : "will be destroyed and recreated";
}

function destructionSentence(one: Destruction): string {
  const { cluster, change, isProtected } = one;
  const protection = isProtected && `Protected${change.role ? ` (${change.role.replace("-", " ")})` : ""}.`;
  return joinSentences(
    `**${escapeName(cluster)}: ${codeSpan(change.address)} ${describeDestruction(change)}.**`,
    describeCause(one, codeSpan),
    protection,
  );
}

type ListFormat = (all: Destruction[]) => string[];

const withCauses: ListFormat = (all) =>
  all.map(({ change, isProtected, forcedBy }) =>
    changeHeadline(
      change,
      isProtected && "protected",
      forcedBy.length > 0 && `forced by ${joinList(forcedBy, (by) => by.path)}`,
    ),
  );

const addressesOnly: ListFormat = (all) =>
  all.map(({ change: { action, address } }) => changeHeadline({ action, address }));

/** The instances of one resource, and the objects of one kind in one namespace, share a line. */
const byResource: ListFormat = (all) => {
  const family = ({ address }: Change<unknown>): string =>
    address.replace(/\[[^[\]]*\]/g, "[*]").replace(/\/[^/]*$/, "/*");
  return [...groupBy(all, ({ change }) => `${change.action} ${family(change)}`).values()].flatMap((group) => {
    const [first] = group;
    if (!first || group.length === 1) return addressesOnly(group);
    return changeHeadline(
      { action: first.change.action, address: family(first.change) },
      plural(group.length, "object"),
    );
  });
};

/** Tries ever shorter formats until the list fits. */
function longestListThatFits(rest: Destruction[], maxBytes: number): string[] {
  const clusters = [...groupBy(rest, ({ cluster }) => cluster)];
  let lines: string[] = [];
  for (const lister of [withCauses, addressesOnly, byResource]) {
    lines = clusters.flatMap(([cluster, own]) => [`# ${cluster}`, ...lister(own)]).map(escapeBlockLine);
    if (linesByteLength(lines) <= maxBytes) break;
  }
  return takeLines(lines, maxBytes, () => "# … more than fit here");
}

export function destructionsText(all: Destruction[], maxBytes: number): string {
  const [only] = all;
  if (!only) return "";
  const single = alertBlock("CAUTION", destructionSentence(only));
  if (all.length === 1 && byteLength(single) <= maxBytes) return single;
  const counts = summariseCounts(all.map(({ change }) => change));
  const lead = `**${plural(all.length, "object")} will be destroyed** (${counts}):`;
  const bullets = all.slice(0, MAX_IN_ALERT).map((one) => `- ${destructionSentence(one)}`);
  while (bullets.length > 0 && linesByteLength(bullets) > maxBytes / 2) bullets.pop();
  const rest = all.slice(bullets.length);
  const top = alertBlock(
    "CAUTION",
    nonEmpty([lead, ...bullets, rest.length > 0 && `- ${andMore(rest.length)}`]).join("\n"),
  );
  const lines = longestListThatFits(rest, maxBytes - byteLength(top) - 120);
  return joinBlocks(
    top,
    lines.length > 0 && detailsBlock(`The other ${formatCount(rest.length)} to be destroyed`, codeBlock(lines, "diff")),
  );
}
