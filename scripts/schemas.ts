// npm run schemas: writes the JSON Schemas for editors from the schemas that read the files.
import { mkdirSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import * as z from "zod";
import { clusterSchema } from "../src/spec/cluster-schema.ts";
import { policySchema } from "../src/spec/policy-schema.ts";

export const SCHEMAS_DIR = new URL("../schemas/", import.meta.url);

function textOf(title: string, schema: z.ZodType): string {
  return `${JSON.stringify({ title, ...z.toJSONSchema(schema, { io: "input", target: "draft-7" }) }, null, 2)}\n`;
}

export const schemas = {
  "cluster.json": textOf("A Slipway cluster spec: NAME.slipway.yaml", clusterSchema),
  "policy.json": textOf("Slipway's policy: .github/slipway.yaml", policySchema),
};

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  mkdirSync(SCHEMAS_DIR, { recursive: true });
  for (const [name, text] of Object.entries(schemas)) writeFileSync(new URL(name, SCHEMAS_DIR), text);
}
