/**
 * What a comment shows of a plan beyond its fingerprints. The ledger keeps it, so that the comment can be written
 * again without running an engine: it is plain JSON, bounded in size, and holds no secret.
 */
export type ClusterView = Record<string, unknown>;
