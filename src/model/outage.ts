import { Problem } from "./problem.ts";

/** A server kept giving transient errors. A caller with much to lose waits, and tries again. */
export class Outage extends Problem {}
