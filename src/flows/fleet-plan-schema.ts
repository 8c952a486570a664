import * as z from "zod";
import { ACTIONS, ROLES } from "../model/change.ts";

/* A plan job runs code that nobody has approved, so all that the reports read of its plan is checked first. */

const text = z.string();
const texts = z.array(text);
const pins = z.record(text, text);
const flag = z.boolean().optional();

const value: z.ZodType = z.lazy(() =>
  z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("known"), leaf: text }),
    z.object({ kind: z.enum(["unknown", "absent"]) }),
    z.object({ kind: z.literal("secret"), hmac: text.optional() }),
    z.object({ kind: z.enum(["list", "set"]), items: z.array(value) }),
    z.object({ kind: z.literal("map"), entries: z.record(text, value) }),
  ]),
);
const attributes = z.array(z.object({ path: texts, before: value, after: value, forces: z.boolean() }));
const changes = z.array(
  z.object({
    address: text,
    type: text,
    action: z.enum(ACTIONS),
    object: text.optional(),
    remnant: z.enum(["tainted", "deposed"]).optional(),
    cause: text.optional(),
    createsFirst: flag,
    movedFrom: text.optional(),
    importing: text.optional(),
    local: flag,
    role: z.enum(ROLES).optional(),
    volatile: z.enum(["own", "caused"]).optional(),
    attributes,
  }),
);

const at = z.object({ file: text, line: z.number().optional(), key: text.optional() }).optional();
const findings = z.array(z.object({ at, what: text, fix: text }));
const diagnostics = z.array(
  z.object({ summary: text, detail: text.optional(), address: text.optional(), at, fix: text.optional() }),
);

const stage = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("planned"),
    name: text,
    changes,
    drift: changes,
    outputs: attributes,
    hooks: texts,
    notes: texts,
    pins,
    identity: text.optional(),
    stateAt: text.optional(),
    phased: flag,
    blank: z.boolean(),
  }),
  z.object({ kind: z.literal("deferred"), name: text, waitsFor: texts, preview: changes, pins }),
  z.object({ kind: z.literal("failed"), name: text, diagnostics }),
]);

const listing = z.object({ count: z.number().int().nonnegative(), lines: texts });
const forcedBy = z.array(z.object({ path: text, before: text.optional(), after: text.optional() })).optional();
const stageView = z.object({
  name: text,
  changes: z.array(z.object({ key: text, lines: texts, forcedBy })),
  outputs: texts,
  drift: listing,
  preview: listing,
});

export const draftedSchema = z.object({
  plan: z.object({ cluster: text, stages: z.array(stage), objections: findings, warnings: findings }),
  view: z.object({ stages: z.array(stageView).optional() }),
});

export const attemptsSchema = z.record(
  text,
  z.array(
    z.object({
      step: z.enum(["init", "plan", "apply", "ready"]),
      timeoutMs: z.number(),
      outcome: z.enum(["ok", "transient", "permanent", "timeout", "extended"]),
      cause: text.optional(),
    }),
  ),
);
