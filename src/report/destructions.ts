import type { ClusterGate } from "../model/approval.ts";
import { destroys, changeKey, type Change } from "../model/change.ts";
import type { ChangeView } from "../model/view.ts";
import { headline, isAmong, tally } from "./actions.ts";
import { andMore, bytes, sizeOf, take } from "./budget.ts";
import { alert, blocks, code, fence, fenced, fold, name } from "./markdown.ts";
import { pathText } from "./value.ts";
import { groupBy, number, plural, present, sentences, series } from "./words.ts";

/** As many as can be read at a glance. The others are named in a fold below them. */
const IN_ALERT = 8;

export interface Destruction {
  cluster: string;
  change: Change<unknown>;
  isProtected: boolean;
  forcedBy: NonNullable<ChangeView["forcedBy"]>;
}

/** Protected ones first, then those with a role. */
export function destructionsOf(standings: Pick<ClusterGate, "cluster" | "record" | "protected">[]): Destruction[] {
  const all = standings.flatMap(({ cluster, record, protected: addresses }) => {
    const guarded = new Set(addresses);
    return record.plan.stages.flatMap((stage) => {
      if (stage.kind !== "planned") return [];
      const views = record.view.stages?.find((view) => view.name === stage.name)?.changes ?? [];
      const forced = new Map(views.map(({ key, forcedBy }) => [key, forcedBy]));
      return stage.changes.filter(destroys).map((change) => ({
        cluster,
        change,
        isProtected: isAmong(guarded, change),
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

export function causeOf({ change, forcedBy }: Destruction, quote: (value: string) => string): string {
  const attribute = ({ path, before, after }: Destruction["forcedBy"][number]): string =>
    before === undefined || after === undefined ? quote(path) : `${quote(path)}: ${quote(before)} → ${quote(after)}`;
  if (change.remnant === "deposed") return "It is a deposed object, left over from an earlier replacement.";
  if (change.action !== "replace") return "";
  if (forcedBy.length > 0) return `Forced by ${series(forcedBy, attribute, "and", 2)}.`;
  if (change.remnant === "tainted") return "A failed apply left it tainted.";
  if (change.cause === "request") return "The replacement was requested.";
  return change.cause === "trigger" ? `Forced by ${quote("replace_triggered_by")}.` : "";
}

export function fateOf({ action, createsFirst }: Change<unknown>): string {
  if (action === "delete") return "will be destroyed";
  return createsFirst ? "will be replaced (create before destroy)" : "will be destroyed and recreated";
}

function sentence(one: Destruction): string {
  const { cluster, change, isProtected } = one;
  const guard = isProtected && `Protected${change.role ? ` (${change.role.replace("-", " ")})` : ""}.`;
  return sentences(`**${name(cluster)}: ${code(change.address)} ${fateOf(change)}.**`, causeOf(one, code), guard);
}

type Lister = (all: Destruction[]) => string[];

const withCauses: Lister = (all) =>
  all.map(({ change, isProtected, forcedBy }) =>
    headline(
      change,
      isProtected && "protected",
      forcedBy.length > 0 && `forced by ${series(forcedBy, (by) => by.path)}`,
    ),
  );

const namesAlone: Lister = (all) => all.map(({ change: { action, address } }) => headline({ action, address }));

/** The instances of one resource, and the objects of one kind in one namespace, share a line. */
const byResource: Lister = (all) => {
  const family = ({ address }: Change<unknown>): string =>
    address.replace(/\[[^[\]]*\]/g, "[*]").replace(/\/[^/]*$/, "/*");
  return [...groupBy(all, ({ change }) => `${change.action} ${family(change)}`).values()].flatMap((group) => {
    const [first] = group;
    if (!first || group.length === 1) return namesAlone(group);
    return headline({ action: first.change.action, address: family(first.change) }, plural(group.length, "object"));
  });
};

/** The fullest form of the list that fits. */
function listOf(rest: Destruction[], room: number): string[] {
  const clusters = [...groupBy(rest, ({ cluster }) => cluster)];
  let lines: string[] = [];
  for (const lister of [withCauses, namesAlone, byResource]) {
    lines = clusters.flatMap(([cluster, own]) => [`# ${cluster}`, ...lister(own)]).map(fenced);
    if (sizeOf(lines) <= room) break;
  }
  return take(lines, room, () => "# … more than fit here");
}

export function destructionsText(all: Destruction[], room: number): string {
  const [only] = all;
  if (!only) return "";
  const single = alert("CAUTION", sentence(only));
  if (all.length === 1 && bytes(single) <= room) return single;
  const counts = tally(all.map(({ change }) => change));
  const lead = `**${plural(all.length, "object")} will be destroyed** (${counts}):`;
  const bullets = all.slice(0, IN_ALERT).map((one) => `- ${sentence(one)}`);
  while (bullets.length > 0 && sizeOf(bullets) > room / 2) bullets.pop();
  const rest = all.slice(bullets.length);
  const top = alert("CAUTION", present([lead, ...bullets, rest.length > 0 && `- ${andMore(rest.length)}`]).join("\n"));
  const lines = listOf(rest, room - bytes(top) - 120);
  return blocks(
    top,
    lines.length > 0 && fold(`The other ${number(rest.length)} to be destroyed`, fence(lines, "diff")),
  );
}
