import type { Diagnostic } from "../model/diagnostic.ts";
import { findKind, toSingleLine } from "./classify.ts";
import { anyOf } from "./define-kinds.ts";
import { NOT_FOUND } from "./transient/eventual-consistency.ts";

const MISSING_OR_DENIED = anyOf([
  new RegExp(NOT_FOUND),
  /denied|forbidden|not authorized|AuthorizationFailed|does not have/,
]);
/** A shorter ID, such as `12`, turns up in any message. */
const MIN_NAME_LENGTH = 4;

/**
 * "Not found" and "denied" are permanent, unless they name an object that the same apply created: that may not have
 * propagated yet. The next attempt does not create it again, so a lasting error is retried only once.
 */
export function retryIfJustCreated(diagnostic: Diagnostic, createdIds: readonly string[]): Diagnostic {
  const kind = findKind(diagnostic);
  if (diagnostic.class || (kind && kind.name !== "no permission")) return diagnostic;
  const text = toSingleLine(`${diagnostic.summary} ${diagnostic.detail ?? ""}`);
  if (!MISSING_OR_DENIED.test(text)) return diagnostic;
  const words = new Set(splitNames(text));
  const names = createdIds.map((id) => splitNames(id).at(-1) ?? "");
  const isNamed = names.some((name) => name.length >= MIN_NAME_LENGTH && words.has(name));
  return isNamed ? { ...diagnostic, class: "transient" } : diagnostic;
}

/** An ID may be a path or an ARN, of which an error quotes only the last part. */
function splitNames(text: string): string[] {
  return text.match(/[\w@-]+(?:\.[\w@-]+)*/g) ?? [];
}
