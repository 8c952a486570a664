import type { ErrorKind } from "./define-kinds.ts";
import { CONFIGURATION_ERRORS, NEEDS_PERSON, PERMANENT } from "./permanent-errors.ts";
import { DEADLINES, TRANSIENT, TRANSIENT_EXCEPTIONS, WAIT_TIMEOUTS } from "./transient-errors.ts";

/** The first kind that matches decides. */
export const ERROR_KINDS: ErrorKind[] = [
  ...NEEDS_PERSON,
  ...CONFIGURATION_ERRORS,
  ...TRANSIENT_EXCEPTIONS,
  ...PERMANENT,
  ...WAIT_TIMEOUTS,
  ...TRANSIENT,
  ...DEADLINES,
];
