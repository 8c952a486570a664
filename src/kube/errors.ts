import { failed, succeeded, type Diagnostic, type Outcome } from "../model/diagnostic.ts";
import { Problem } from "../model/problem.ts";
import type { Secrets } from "../model/secrets.ts";

export interface StatusCause {
  reason?: string;
  message?: string;
  field?: string;
}

/** An error response from the API server. `status` is 0 when there was no response. */
export class KubeError extends Error {
  readonly status: number;
  readonly causes: StatusCause[];

  constructor(status: number, message: string, causes: StatusCause[] = []) {
    super(message);
    this.name = "KubeError";
    this.status = status;
    this.causes = causes;
  }

  /** RBAC denied the request. The status alone does not tell, because admission also answers 403. */
  get forbidden(): boolean {
    return this.status === 403 && /User .* cannot \w+ resource/.test(this.message);
  }
}

/** Carries diagnostics out of nested calls, up to `catchAsOutcome`. */
export class DiagnosticsError extends Error {
  readonly diagnostics: Diagnostic[];

  constructor(diagnostics: Diagnostic[]) {
    super(diagnostics.map(({ summary }) => summary).join("\n"));
    this.name = "DiagnosticsError";
    this.diagnostics = diagnostics;
  }
}

export function toDiagnostics(error: unknown): Diagnostic[] {
  if (error instanceof DiagnosticsError) return error.diagnostics;
  if (error instanceof KubeError) return [{ summary: error.message, ...classifyKubeError(error) }];
  if (!(error instanceof Problem)) throw error;
  return error.findings.map(({ at, what, fix }) => ({ summary: what, fix, class: "permanent", ...(at && { at }) }));
}

/** A diagnostic that names its object. */
export function aboutObject(address: string, diagnostic: Diagnostic): Diagnostic {
  return diagnostic.address ? diagnostic : { ...diagnostic, address, summary: `${address}: ${diagnostic.summary}` };
}

/** Runs `act`, and turns the errors that it is expected to throw into redacted diagnostics. */
export async function catchAsOutcome<T>(act: () => Promise<T>, secrets?: Secrets): Promise<Outcome<T>> {
  try {
    return succeeded(await act());
  } catch (error) {
    const redact = (text: string) => secrets?.redact(text) ?? text;
    return failed(
      ...toDiagnostics(error).map((diagnostic) => ({
        ...diagnostic,
        summary: redact(diagnostic.summary),
        ...(diagnostic.detail === undefined ? {} : { detail: redact(diagnostic.detail) }),
      })),
    );
  }
}

function classifyKubeError({ status, message, forbidden }: KubeError): Pick<Diagnostic, "class" | "fix"> {
  if (/denied the request|ValidatingAdmissionPolicy .*denied/.test(message)) return { class: "permanent" };
  if (/failed calling webhook|conversion webhook .*failed/.test(message)) return { class: "transient" };
  // The server reports a field that the schema lacks as an internal error.
  if (/failed to create typed patch object/.test(message)) {
    return { class: "permanent", fix: "Check the field's name, its place and the type of its value." };
  }
  if (forbidden) return { class: "permanent", fix: "Grant the kubeconfig's user that permission." };
  // A token may have expired, and the next attempt runs `setup` and reads the kubeconfig again.
  if (status === 401) return { class: "transient", fix: "Check the credentials in the cluster's kubeconfig." };
  if (status === 0 && /certificate|altnames/i.test(message)) {
    return { class: "permanent", fix: "Check the kubeconfig's server and certificate authority." };
  }
  return status === 0 || status === 429 || status >= 500 ? { class: "transient" } : {};
}

export function ignoreNotFound(error: unknown): undefined {
  if (error instanceof KubeError && error.status === 404) return undefined;
  throw error;
}

export function ignoreForbidden(error: unknown): undefined {
  if (error instanceof KubeError && error.forbidden) return undefined;
  throw error;
}

export function permanentError(summary: string, fix: string, file?: string): DiagnosticsError {
  return new DiagnosticsError([{ summary, fix, class: "permanent", ...(file ? { at: { file } } : {}) }]);
}
