import type { Change } from "../model/change.ts";
import type { Diagnostic } from "../model/diagnostic.ts";
import type { ClusterPlan } from "../model/plan.ts";
import { Problem, type Finding } from "../model/problem.ts";
import { containsSecret, redactAttributes, redactValue, type ValueRedactor } from "../model/redact.ts";
import type { ClusterResult } from "../model/result.ts";
import type { Redactor, Secrets } from "../model/secrets.ts";
import type { SupportedSkew } from "../model/skew.ts";
import { withRetryPattern } from "../retry/retry-pattern.ts";
import { redactAttributesAsFormerly } from "./former-redaction.ts";
import { hideReplacedSecrets } from "./replaced-secrets.ts";

/** A plan with all that was found to be secret, also by a later stage, taken out. It may be shown. */
export function redactPlan(plan: ClusterPlan, secrets: Secrets): ClusterPlan {
  const redactAll = (changes: Change[]) => changes.map((change) => redactChange(change, secrets));
  const redact = (lines: string[]) => lines.map((line) => secrets.redact(line));
  const stages = plan.stages.map((stage) => {
    if (stage.kind === "failed") return { ...stage, diagnostics: redactDiagnostics(stage.diagnostics, secrets) };
    if (stage.kind === "deferred") return { ...stage, preview: redactAll(stage.preview) };
    return {
      ...stage,
      changes: redactAll(stage.changes),
      drift: redactAll(stage.drift),
      outputs: stage.outputs.map((output) => ({
        ...output,
        before: redactValue(hideReplacedSecrets(output, secrets).before, secrets),
        after: redactValue(output.after, secrets),
      })),
      hooks: redact(stage.hooks),
      notes: redact(stage.notes),
    };
  });
  const findings = (all: Finding[]) => all.map((finding) => ({ ...finding, what: secrets.redact(finding.what) }));
  return {
    ...plan,
    stages,
    objections: findings(plan.objections),
    ...(plan.skew && { skew: redactSkew(plan.skew, secrets) }),
    warnings: findings(plan.warnings),
  };
}

export function redactSkew(skew: SupportedSkew[], secrets: Redactor): SupportedSkew[] {
  return skew.map((one) => ({ ...one, address: redactAddress(one.address, secrets) }));
}

export function redactChange(change: Change, secrets: Secrets, asApproved?: ValueRedactor): Change {
  const { withSettings } = secrets;
  if (!isAffected(change, withSettings) && !asApproved) return change;
  return {
    ...change,
    ...redactNames(change, secrets),
    attributes: asApproved
      ? redactAttributes(change.attributes, asApproved)
      : redactAttributes(
          change.attributes.map((one) => hideReplacedSecrets(one, secrets)),
          secrets,
        ),
    formerly: { ...redactNames(change, withSettings), attributes: redactAttributesAsFormerly(change, withSettings) },
  };
}

function isAffected({ address, movedFrom = "", importing = "", attributes }: Change, secrets: Redactor): boolean {
  return (
    [address, movedFrom, importing].some(secrets.foundIn) ||
    attributes.some(
      ({ path, before, after }) =>
        path.some(secrets.foundIn) || containsSecret(before, secrets) || containsSecret(after, secrets),
    )
  );
}

function redactNames({ address, movedFrom, importing }: Change, secrets: Redactor) {
  return {
    address: redactAddress(address, secrets),
    ...(movedFrom === undefined ? {} : { movedFrom: redactAddress(movedFrom, secrets) }),
    ...(importing === undefined ? {} : { importing: secrets.redact(importing) }),
  };
}

/** Only an instance's key can hold a value. The rest of an address is written in the repository. */
export function redactAddress(address: string, secrets: Redactor): string {
  return address.replace(/\["(?:[^"\\]|\\.)*"\]/g, (key) => secrets.redact(key));
}

export function redactDiagnostics(diagnostics: Diagnostic[], secrets: Secrets): Diagnostic[] {
  return diagnostics.map(({ summary, detail, source, address, retryOn, ...rest }) => {
    const redacted = {
      ...rest,
      summary: secrets.redact(summary),
      ...(detail === undefined ? {} : { detail: secrets.redact(detail) }),
      ...(source === undefined ? {} : { source: secrets.redact(source) }),
      ...(address === undefined ? {} : { address: redactAddress(address, secrets) }),
    };
    // A secret that is escaped or cut in a pattern would not be found, so the pattern is made again.
    return retryOn === undefined ? redacted : withRetryPattern(redacted);
  });
}

/** Changes the error itself, since its class decides how it is handled. */
export function redactError(error: unknown, secrets: Secrets): unknown {
  if (!(error instanceof Error) || !secrets.foundIn(error.message)) return error;
  error.message = secrets.redact(error.message);
  error.stack &&= secrets.redact(error.stack);
  for (const finding of error instanceof Problem ? error.findings : []) finding.what = secrets.redact(finding.what);
  return error;
}

/** An early error may quote a value that was only later found to be secret. */
export function redactResult(result: ClusterResult, secrets: Secrets): ClusterResult {
  return {
    ...result,
    findings: result.findings.map((finding) => ({ ...finding, what: secrets.redact(finding.what) })),
    stages: result.stages.map((stage) => ({
      ...stage,
      diagnostics: redactDiagnostics(stage.diagnostics, secrets),
      attempts: stage.attempts.map((one) => (one.cause ? { ...one, cause: secrets.redact(one.cause) } : one)),
    })),
  };
}
