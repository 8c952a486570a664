import * as z from "zod";
import { childOf, fingerprintSchema, keysOf, sameValue, type Scalar, type Value } from "./value.ts";

export const ACTIONS = [
  "create",
  "update",
  "replace",
  "delete",
  "move",
  "import",
  "forget",
  "invoke",
  "unrecognised",
] as const;
export type Action = (typeof ACTIONS)[number];

export const ROLES = ["cluster", "control-plane", "node-group", "network", "data"] as const;
export type Role = (typeof ROLES)[number];

export const attributeSchema = z.object({
  path: z.array(z.string()),
  before: fingerprintSchema,
  after: fingerprintSchema,
  /** Changing it is what forces the replacement. */
  forces: z.boolean(),
});

export interface Attribute<L = Scalar> extends Omit<z.infer<typeof attributeSchema>, "before" | "after"> {
  before: Value<L>;
  after: Value<L>;
}

const plainChangeSchema = z.object({
  address: z.string(),
  /** The resource type, or the Kubernetes kind. */
  type: z.string(),
  action: z.enum(ACTIONS),
  /** A digest of what identifies the object that exists now: id, arn and creation time, or uid. */
  object: z.string().optional(),
  /** Left by an apply that failed. A deposed object shares its address with the one that succeeds it. */
  remnant: z.enum(["tainted", "deposed"]).optional(),
  /** Why a replacement that no attribute forces is planned. Such a one can vanish from the next plan. */
  cause: z.enum(["trigger", "request"]).optional(),
  /** The replacement is created before the old object is destroyed. */
  createsFirst: z.boolean().optional(),
  movedFrom: z.string().optional(),
  /** The ID of the object that is imported. */
  importing: z.string().optional(),
  /** A file inside the checkout, which every fresh checkout therefore lacks. */
  local: z.boolean().optional(),
  role: z.enum(ROLES).optional(),
  /** The resources of changing node groups that it depends on, as addresses with no keys. */
  needs: z.array(z.string()).optional(),
  /** A control plane that goes back a minor version, and so follows its nodes. */
  rollsBack: z.boolean().optional(),
  /** In a fingerprint: nothing differs but `volatile` paths ("own"), or what such differences cause ("caused"). */
  volatile: z.enum(["own", "caused"]).optional(),
  /** An update lists what differs. A create or a replace lists the whole new object. A delete lists nothing. */
  attributes: z.array(attributeSchema),
});

/** The fields that redaction bears on. */
const formerFieldsSchema = plainChangeSchema.pick({
  address: true,
  movedFrom: true,
  importing: true,
  volatile: true,
  attributes: true,
});

export const changeSchema = plainChangeSchema.extend({ formerly: formerFieldsSchema.optional() });

/** One object's change, in the same words for every engine. The ledger holds `Change<Digest>`. */
export interface Change<L = Scalar> extends Omit<z.infer<typeof plainChangeSchema>, "attributes"> {
  attributes: Attribute<L>[];
  /** As the first release redacted it, where that differs. An approval of that release is compared with this. */
  formerly?: Pick<Change<L>, keyof z.infer<typeof formerFieldsSchema>>;
}

export function formerChange<L>({ formerly, ...change }: Change<L>): Change<L> {
  return { ...change, ...formerly };
}

/** The change is the lines that a plan command printed, and not an object with attributes. */
export function isScriptOutput({ type }: Pick<Change<unknown>, "type">): boolean {
  return type === "script";
}

/** Volatile differences do not count, nor do files that every fresh checkout lacks. */
export function isIdleChange(change: Change<unknown>): boolean {
  return change.volatile !== undefined || change.local === true;
}

/** Unique within a stage's plan, which an address is not. */
export function changeKey(change: Pick<Change<unknown>, "address" | "remnant" | "object">): string {
  return change.remnant === "deposed" ? `${change.address} (deposed ${change.object ?? ""})` : change.address;
}

export function isControlPlane({ role }: { role?: Role }): boolean {
  return role === "cluster" || role === "control-plane";
}

export function destroys({ action }: Pick<Change<unknown>, "action">): boolean {
  return action === "delete" || action === "replace";
}

/**
 * The attributes between two objects (either may be absent). It descends through maps and one-item lists, which is
 * how nested blocks arrive; a longer list stays whole, because it may be a set whose items move.
 */
export function attributesBetween(
  before: Value,
  after: Value,
  options: { keepUnchanged?: boolean; forcing?: string[][]; keepWhole?: (value: Value) => boolean } = {},
): Attribute[] {
  const attributes: Attribute[] = [];
  const visit = (path: string[], from: Value, to: Value): void => {
    const same = sameValue(from, to);
    if (path.length === 0 || (!same && nested(from, to) && ![from, to].some((value) => options.keepWhole?.(value)))) {
      for (const key of [...new Set([...keysOf(from), ...keysOf(to)])].sort()) {
        visit([...path, key], childOf(from, key), childOf(to, key));
      }
    } else if (!same || options.keepUnchanged) {
      const forces = !same && (options.forcing ?? []).some((forcing) => overlap(forcing, path));
      attributes.push({ path, before: from, after: to, forces });
    }
  };
  visit([], before, after);
  return attributes;
}

function nested(a: Value, b: Value): boolean {
  if (a.kind === "map") return b.kind === "map";
  return "items" in a && "items" in b && a.items.length === 1 && b.items.length === 1;
}

function overlap(a: string[], b: string[]): boolean {
  return a.every((key, index) => index >= b.length || key === b[index]);
}
