import { failed, succeeded, type Diagnostic, type Outcome } from "../model/diagnostic.ts";
import { Problem } from "../model/problem.ts";
import type { Secrets } from "../model/secrets.ts";

export interface Cause {
  reason?: string;
  message?: string;
  field?: string;
}

/** The API server's refusal. `status` is 0 when there was no answer. */
export class KubeError extends Error {
  readonly status: number;
  readonly causes: Cause[];

  constructor(status: number, message: string, causes: Cause[] = []) {
    super(message);
    this.name = "KubeError";
    this.status = status;
    this.causes = causes;
  }

  /** The user lacks the right. Admission also answers 403. */
  get forbidden(): boolean {
    return this.status === 403 && /User .* cannot \w+ resource/.test(this.message);
  }
}

/** Diagnostics on their way out of nested calls. */
export class Failure extends Error {
  readonly diagnostics: Diagnostic[];

  constructor(diagnostics: Diagnostic[]) {
    super(diagnostics.map(({ summary }) => summary).join("\n"));
    this.name = "Failure";
    this.diagnostics = diagnostics;
  }
}

export function diagnosticsOf(error: unknown): Diagnostic[] {
  if (error instanceof Failure) return error.diagnostics;
  if (error instanceof KubeError) return [{ summary: error.message, ...verdictOn(error) }];
  if (!(error instanceof Problem)) throw error;
  return error.findings.map(({ at, what, fix }) => ({ summary: what, fix, class: "permanent", ...(at && { at }) }));
}

/** Runs `act`, and turns what this folder throws into diagnostics. */
export async function outcomeOf<T>(act: () => Promise<T>, secrets?: Secrets): Promise<Outcome<T>> {
  try {
    return succeeded(await act());
  } catch (error) {
    const clean = (text: string) => secrets?.redact(text) ?? text;
    return failed(
      ...diagnosticsOf(error).map((one) => ({
        ...one,
        summary: clean(one.summary),
        ...(one.detail === undefined ? {} : { detail: clean(one.detail) }),
      })),
    );
  }
}

function verdictOn({ status, message, forbidden }: KubeError): Pick<Diagnostic, "class" | "fix"> {
  if (/denied the request|ValidatingAdmissionPolicy .*denied/.test(message)) return { class: "permanent" };
  if (/failed calling webhook|conversion webhook .*failed/.test(message)) return { class: "transient" };
  // A field that the schema lacks comes back as a fault of the server's.
  if (/failed to create typed patch object/.test(message)) {
    return { class: "permanent", fix: "Check the field's name, its place and the type of its value." };
  }
  if (forbidden) return { class: "permanent", fix: "Give the kubeconfig's user that right." };
  if (status === 401) return { fix: "Check the credentials in the cluster's kubeconfig." };
  if (status === 0 && /certificate|altnames/i.test(message)) {
    return { class: "permanent", fix: "Check the kubeconfig's server and certificate authority." };
  }
  return status === 0 || status === 429 || status >= 500 ? { class: "transient" } : {};
}
