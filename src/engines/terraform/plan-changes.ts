import { isAbsolute, relative, resolve, sep } from "node:path";
import { canonical, digestOf } from "../../lib/digest.ts";
import { attributesBetween, changeKey, type Action, type Attribute, type Change } from "../../model/change.ts";
import { containsSecret, hasSecretKey } from "../../model/redact.ts";
import { ABSENT, valueAt, type Value } from "../../model/value.ts";
import { memberOf } from "./json.ts";
import type { InvocationJson, ResourceChangeJson } from "./plan-format.ts";
import { inferRoleFromAttributes } from "./plan-objects.ts";
import { readObject, type ValueReader } from "./plan-values.ts";

export interface ChangeReader extends ValueReader {
  /** The checkout, and the folder in it where the engine ran. */
  root?: string;
  dir?: string;
  tainted: Set<string>;
}

/** A change, with the entry that it was read from. */
export interface ChangeWithSource {
  change: Change;
  source: ResourceChangeJson;
}

const ACTIONS = new Map<string, Action>([
  ["create", "create"],
  ["update", "update"],
  ["delete", "delete"],
  ["forget", "forget"],
  ["delete,create", "replace"],
  ["create,delete", "replace"],
  ["forget,create", "replace"],
  ["create,forget", "replace"],
]);
const CAUSES = new Map<string | undefined, Change["cause"]>([
  ["replace_by_triggers", "trigger"],
  ["replace_by_request", "request"],
]);
/** An `id` alone is often just the name, which a replacement keeps. */
const IDENTITY_PATHS = [
  "id",
  "arn",
  "uid",
  "unique_id",
  "metadata.0.uid",
  "created_at",
  "create_date",
  "create_time",
  "creation_timestamp",
].map((path) => path.split("."));
const LOCAL_FILES = new Set(["local_file", "local_sensitive_file"]);

export function readChanges(entries: ResourceChangeJson[], reader: ChangeReader): ChangeWithSource[] {
  const keys = new Set<string>();
  return entries.flatMap((source) => {
    const action = readAction(source);
    if (!action) return [];
    const change = readChange(source, action, reader);
    if (source.deposed && (!change.object || keys.has(changeKey(change)))) change.object = digestOf(source.deposed);
    keys.add(changeKey(change));
    return [{ change, source }];
  });
}

/** An action can be invoked many times in one plan. From the second on, its address is numbered. */
export function readInvocations(entries: InvocationJson[], reader: ValueReader): Change[] {
  const counts = new Map<string, number>();
  return entries.map(({ address, type = "", config_values, config_unknown, config_sensitive }) => {
    const count = (counts.get(address) ?? 0) + 1;
    counts.set(address, count);
    const config = readObject({ data: config_values, unknown: config_unknown, sensitive: [config_sensitive] }, reader);
    const attributes = attributesBetween(ABSENT, config);
    return { address: count === 1 ? address : `${address} (${count})`, type, action: "invoke", attributes };
  });
}

function readAction({ mode, address, previous_address, change }: ResourceChangeJson): Action | undefined {
  if (mode === "data" || mode === "ephemeral") return undefined;
  const actions = change.actions.join();
  if (actions === "read" && mode === undefined) return undefined;
  const idle = actions === "no-op" || (actions === "" && canonical(change.before) === canonical(change.after));
  if (!idle) return ACTIONS.get(actions) ?? "unrecognised";
  if (change.importing) return "import";
  return previous_address && previous_address !== address ? "move" : undefined;
}

function readChange(source: ResourceChangeJson, action: Action, reader: ChangeReader): Change {
  const { address, previous_address, action_reason, change: json } = source;
  const sensitive = [json.before_sensitive, json.after_sensitive];
  const before = readObject({ data: json.before, sensitive }, reader);
  const attributes = readAttributes(action, source, before, reader);
  const change: Change = { address, type: source.type ?? "", action, attributes };

  const object = digestObjectIdentity(before, reader);
  if (object) change.object = object;
  if (source.deposed) change.remnant = "deposed";
  else if (action_reason === "replace_because_tainted" || reader.tainted.has(address)) change.remnant = "tainted";
  const cause = CAUSES.get(action_reason);
  if (cause) change.cause = cause;
  if (action === "replace" && json.actions[0] === "create") change.createsFirst = true;
  if (previous_address && previous_address !== address) change.movedFrom = previous_address;
  if (json.importing) change.importing = reader.secrets.redact(json.importing.id ?? canonical(json.importing.identity));
  if (isFileInCheckout(source, reader)) change.local = true;
  const role = inferRoleFromAttributes(source);
  if (role) change.role = role;
  return change;
}

function readAttributes(
  action: Action,
  { change }: ResourceChangeJson,
  before: Value,
  reader: ValueReader,
): Attribute[] {
  if (action === "delete" || action === "forget" || action === "move" || action === "import") return [];
  const sensitive = [change.before_sensitive, change.after_sensitive];
  const after = readObject({ data: change.after, unknown: change.after_unknown, sensitive }, reader);
  return attributesBetween(before, after, {
    keepUnchanged: action === "replace",
    // The first release stored one HMAC of such a map, which can be compared only with the whole of it.
    keepWhole: (value) => hasSecretKey(value, reader.secrets.withSettings),
    forcing: change.replace_paths?.map((path) => [path].flat().map(String)),
  });
}

/**
 * Secrets are left out: this digest is stored, and would let somebody test guesses. So are the
 * settings of `setup`, so that it stays equal to the digests that are stored already.
 */
function digestObjectIdentity(before: Value, { secrets }: ValueReader): string | undefined {
  const parts = IDENTITY_PATHS.flatMap((path) => {
    const value = valueAt(before, path);
    const counts = value.kind === "known" && value.leaf !== "" && !containsSecret(value, secrets.withSettings);
    return counts ? [[path, value.leaf]] : [];
  });
  return parts.length > 0 ? digestOf(parts) : undefined;
}

function isFileInCheckout({ type = "", change }: ResourceChangeJson, { root, dir }: ChangeReader): boolean {
  const file = memberOf(change.after ?? change.before, "filename");
  if (!LOCAL_FILES.has(type) || typeof file !== "string") return false;
  if (root === undefined && isAbsolute(file)) return false;
  return relative(root ?? ".", resolve(dir ?? root ?? ".", file)).split(sep)[0] !== "..";
}
