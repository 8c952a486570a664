import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { toolDir } from "../tools.ts";

/** One operation of GitHub's API description. Each check gives what is wrong, or nothing. */
export interface Operation {
  id: string;
  /** The path's parameters, when the request is for this operation. */
  match(method: string, path: string): Record<string, unknown> | undefined;
  /** Also turns the parameters into their described types, and fills in defaults. */
  checkRequest(parameters: Record<string, unknown>, body: unknown): string | undefined;
  checkReply(status: number, body: unknown): string | undefined;
}

const options = {
  strict: false,
  validateFormats: false,
  inlineRefs: false,
  validateSchema: false,
  code: { optimize: false },
};

export function loadOperations(ids: string[]): Operation[] {
  const text = readFileSync(join(toolDir("openapi"), "github.json"), "utf8");
  const description = JSON.parse(text, toJsonSchema);
  const schemas = { components: { schemas: description.components.schemas } };
  const exact = new Ajv(options).addSchema(schemas, "github");
  const coercing = new Ajv({ ...options, coerceTypes: true, useDefaults: true }).addSchema(schemas, "github");
  const follow = (node) =>
    node?.$ref
      ? node.$ref
          .split("/")
          .slice(1)
          .reduce((at, key) => at[key], description)
      : node;
  const jsonSchemaOf = (node) => follow(node)?.content?.["application/json"]?.schema;

  function operation(method: string, template: string, spec): Operation {
    const pattern = new RegExp(`^${template.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`);
    const described = (spec.parameters ?? []).map(follow);
    const parametersSchema = {
      properties: Object.fromEntries(described.map(({ name, schema }) => [name, schema])),
      required: described.filter(({ required }) => required).map(({ name }) => name),
      additionalProperties: false,
    };
    return {
      id: spec.operationId,
      match(asked, path) {
        const found = asked === method.toUpperCase() ? pattern.exec(path)?.groups : undefined;
        return found && Object.fromEntries(Object.entries(found).map(([name, raw]) => [name, decodeURIComponent(raw)]));
      },
      checkRequest: (parameters, body) =>
        check(coercing, parametersSchema, parameters) ?? checkBody(jsonSchemaOf(spec.requestBody), body),
      checkReply(status, body) {
        const reply = spec.responses[status];
        // The description leaves out most errors that GitHub gives.
        if (!reply) return status < 400 ? `status ${status} is not described` : undefined;
        return checkBody(jsonSchemaOf(reply), body);
      },
    };
  }

  function checkBody(schema, body: unknown): string | undefined {
    if (schema) return check(exact, schema, body);
    return body === undefined ? undefined : "no body is described";
  }

  return Object.entries(description.paths).flatMap(([template, methods]) =>
    Object.entries(methods)
      .filter(([, spec]) => ids.includes(spec.operationId))
      .map(([method, spec]) => operation(method, template, spec)),
  );
}

function check(ajv: Ajv, schema: object, data: unknown): string | undefined {
  if (ajv.validate(schema, data)) return undefined;
  return ajv.errors.map((error) => `${error.instancePath} ${error.message} ${JSON.stringify(error.params)}`).join("; ");
}

/** JSON Schema has no `nullable`, and a reference must name the document that it points into. */
function toJsonSchema(key: string, value) {
  if (key === "$ref" && typeof value === "string") return `github${value}`;
  if (typeof value?.nullable !== "boolean") return value;
  const { nullable, ...schema } = value;
  return nullable ? { if: { type: "null" }, else: schema } : schema;
}
