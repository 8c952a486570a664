interface EventPayload {
  pull_request?: {
    user?: { login?: string } | null;
    head?: { repo?: { full_name?: string } | null };
    base?: { repo?: { full_name?: string } | null };
  };
}

const DEPENDABOT = "dependabot[bot]";

/** GitHub gives the repository's secrets neither to a fork's pull request, nor to a run that Dependabot started. */
export function isWithoutSecrets(event: { name: string; payload: unknown }, actor: string | undefined): boolean {
  const { pull_request: pull } = event.payload as EventPayload;
  if (actor === DEPENDABOT) return true;
  if (event.name === "pull_request_target") return pull?.user?.login === DEPENDABOT;
  return pull !== undefined && pull.head?.repo?.full_name !== pull.base?.repo?.full_name;
}
