import type { ErrorKind } from "./define-kinds.ts";
import { CONFIGURATION_ERRORS, NEEDS_PERSON, PERMANENT } from "./permanent-errors.ts";
import { BUSY_OBJECTS } from "./transient/busy-objects.ts";
import { EVENTUAL_CONSISTENCY, OWN_OBJECT_MISSING } from "./transient/eventual-consistency.ts";
import { TRANSIENT_EXCEPTIONS } from "./transient/exceptions.ts";
import { HINTS } from "./transient/hints.ts";
import { KUBERNETES_ERRORS } from "./transient/kubernetes.ts";
import { NETWORK_ERRORS } from "./transient/network.ts";
import { SERVER_ERRORS } from "./transient/servers.ts";
import { DEADLINES, WAIT_TIMEOUTS } from "./transient/timeouts.ts";
import { TOOL_ERRORS } from "./transient/tools.ts";

/** The first kind that matches decides. */
export const ERROR_KINDS: ErrorKind[] = [
  ...NEEDS_PERSON,
  ...CONFIGURATION_ERRORS,
  ...TRANSIENT_EXCEPTIONS,
  ...PERMANENT,
  ...WAIT_TIMEOUTS,
  ...KUBERNETES_ERRORS,
  ...TOOL_ERRORS,
  ...NETWORK_ERRORS,
  ...SERVER_ERRORS,
  ...BUSY_OBJECTS,
  ...EVENTUAL_CONSISTENCY,
  ...DEADLINES,
  ...OWN_OBJECT_MISSING,
  ...HINTS,
];
