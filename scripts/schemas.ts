// npm run schemas: writes the JSON Schemas for editors from the schemas that read the files.
import { mkdirSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import * as z from "zod";
import { OWN_KEYS } from "../src/spec/bases.ts";
import { clusterSchema } from "../src/spec/cluster-schema.ts";
import { policySchema } from "../src/spec/policy-schema.ts";

export const SCHEMAS_DIR = new URL("../schemas/", import.meta.url);

type JsonSchema = z.core.JSONSchema.JSONSchema;

const toJson = (schema: z.ZodType): JsonSchema => z.toJSONSchema(schema, { io: "input", target: "draft-7" });

function textOf(title: string, schema: JsonSchema): string {
  return `${JSON.stringify({ title, ...schema, patternProperties: { "^x-": {} } }, null, 2)}\n`;
}

/** Takes out the keys that are required but may come from another file, and gives a schema that asks for only those. */
function takeRequired(schema: JsonSchema): JsonSchema | undefined {
  const required = schema.required?.filter((key) => key !== "name") ?? [];
  schema.required = schema.required?.includes("name") ? ["name"] : undefined;
  const inner = Object.entries(schema.properties ?? {}).map(([key, part]) => [key, takeRequired(part as JsonSchema)]);
  const properties = inner.filter(([, part]) => part);
  const items = schema.items && takeRequired(schema.items as JsonSchema);
  if (items) return { type: "array", items };
  if (required.length + properties.length === 0) return undefined;
  return { type: "object", required, properties: Object.fromEntries(properties) };
}

function forSpecs(): JsonSchema {
  const schema = toJson(clusterSchema);
  const whole = takeRequired(schema);
  return { ...schema, if: { required: ["extends"] }, else: whole };
}

function forBases(): JsonSchema {
  const schema = toJson(clusterSchema);
  takeRequired(schema);
  for (const key of OWN_KEYS) delete schema.properties?.[key];
  const allowName = (key: string, value: unknown) =>
    key === "pattern" && typeof value === "string" ? `\\{cluster\\}|${value}` : value;
  return JSON.parse(JSON.stringify({ ...schema, required: undefined }, allowName));
}

export const schemas = {
  "cluster.json": textOf("A Slipway cluster spec: NAME.slipway.yaml", forSpecs()),
  "base.json": textOf("A base that Slipway's cluster specs extend", forBases()),
  "policy.json": textOf("Slipway's policy: .github/slipway.yaml", toJson(policySchema)),
};

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  mkdirSync(SCHEMAS_DIR, { recursive: true });
  for (const [name, text] of Object.entries(schemas)) writeFileSync(new URL(name, SCHEMAS_DIR), text);
}
