import type { RunId } from "./forge.ts";

export type LockHolder = ({ kind: "run" } & RunId) | { kind: "person"; name: string };
