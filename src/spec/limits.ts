/** All far above real use. A file that exceeds one is rejected with a finding, before any work is spent on it. */
export const LIMITS = {
  yamlBytes: 1024 * 1024,
  /** GitHub's own limit. */
  codeownersBytes: 3 * 1024 * 1024,
  depth: 50,
  /** Counted with every YAML alias expanded. */
  values: 100_000,
  expandedCharacters: 10 * 1024 * 1024,
  clusters: 5000,
  stages: 100,
  /** In one chain of `extends`. */
  bases: 10,
  attempts: 100,
  nameLength: 63,
  findingsPerFile: 100,
} as const;
