import type { Diagnostic } from "../../model/diagnostic.ts";

/** The engine's advice to do without the lock, which Slipway refuses. */
const ADVICE = /\s*\w+ acquires a state lock to protect[^]*$/;
/** The `pg` backend cannot read a lock, and describes the one that it was trying to take. */
const DESCRIBES_OWN_LOCK = /Workspace is already locked|Cannot lock workspace/;
const OPERATIONS = new Map([
  ["OperationTypeApply", "an apply"],
  ["OperationTypePlan", "a plan"],
  ["OperationTypeRefresh", "a refresh"],
]);
const FIX =
  "Wait for its holder to finish. If that process is gone, comment `/unlock CLUSTER`, or run the engine's `force-unlock` with the lock's ID.";

/** The ID that `force-unlock` takes. The `http` backend and HCP Terraform give it in the message, not in the lock's fields. */
export function findLockId(error: string): string | undefined {
  const patterns = [/already locked:\s+ID=(\S+)/, /\(lock\s+ID:\s+"([^"]+)"\)/, /^\s*ID:[ \t]+(\S+)/m];
  return patterns.map((pattern) => pattern.exec(error)?.[1]).find(Boolean);
}

/** Makes the error of a state lock end with its cause: who holds the lock, or else what the backend answered. */
export function explainStateLock(diagnostic: Diagnostic): Diagnostic {
  if (!/^Error (?:acquiring the state lock|locking state)/.test(diagnostic.summary) || !diagnostic.detail)
    return diagnostic;
  const [message = "", info = ""] = diagnostic.detail.replace(ADVICE, "").split(/\s*Lock Info:/);
  const field = (name: string) => new RegExp(`^\\s*${name}:[ \\t]+(\\S.*)$`, "m").exec(info)?.[1]?.trim();
  const id = findLockId(`${message}\n${info}`);
  if (!id) return { ...diagnostic, detail: message };

  // Some versions of the `http` backend also describe their own lock, and give the holder's ID in the message.
  const ownLock = DESCRIBES_OWN_LOCK.test(message);
  const who = !ownLock && id === field("ID") ? field("Who") : undefined;
  const operation = field("Operation");
  const since = field("Created")?.replace(/(?:\.\d+)? \+0000 UTC$/, " UTC");
  const holder = who
    ? [who, operation && `for ${OPERATIONS.get(operation) ?? operation}`, since && `since ${since}`]
    : ["a process that the engine does not name"];
  const sentence = `The state is locked by ${holder.filter(Boolean).join(", ")}${ownLock ? "" : ` (lock ID ${id})`}.`;
  return { ...diagnostic, detail: `${message}\n${sentence}`, fix: FIX };
}
