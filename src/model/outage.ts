import { Problem } from "./problem.ts";

/** A server kept failing in a way that may pass. A caller with much to lose waits, and tries again. */
export class Outage extends Problem {}
