import { isJsonMap, type JsonMap } from "../json.ts";
import type { LiveField } from "./live-field.ts";

const HANDLERS = ["exec", "httpGet", "tcpSocket", "grpc", "sleep"];

/** Keys of which a map may have only one, by the name of that map or of its list. */
const ALTERNATIVES: Record<string, string[] | undefined> = {
  env: ["value", "valueFrom"],
  valueFrom: ["fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"],
  livenessProbe: HANDLERS,
  readinessProbe: HANDLERS,
  startupProbe: HANDLERS,
  postStart: HANDLERS,
  preStop: HANDLERS,
  volumeMounts: ["subPath", "subPathExpr"],
  resourceClaims: ["resourceClaimName", "resourceClaimTemplateName"],
  clientConfig: ["url", "service"],
  defaultBackend: ["service", "resource"],
  spec: ["minAvailable", "maxUnavailable"],
};

/** Keys that only one `type` of their map may have. */
const KEYS_OF_TYPE: Record<string, string | undefined> = {
  rollingUpdate: "RollingUpdate",
  localhostProfile: "Localhost",
};

/**
 * Whether the server would refuse an undeclared field beside what is declared. Nobody may hold it, as with a default, or
 * somebody may have put it in the place of a declared one. A server-side apply removes neither.
 */
export function clashesWithDeclared(field: LiveField): boolean {
  const { parent, step } = field;
  if (parent?.declared === undefined) return false;
  if (typeof step === "number") return parent.step === "ports" && takesNameOfPort(field, parent);
  const [declared, live] = [parent.declared as JsonMap, parent.live as JsonMap];
  const isNew = (key: string) => (declared[key] ?? "") !== "" && live[key] === undefined;
  const name = String(typeof parent.step === "number" ? parent.parent?.step : parent.step);

  if (name === "volumes") return isJsonMap(field.live) && Object.keys(declared).some(isNew);
  if (Object.hasOwn(KEYS_OF_TYPE, step)) {
    return typeof declared.type === "string" && declared.type !== live.type && declared.type !== KEYS_OF_TYPE[step];
  }
  if (step === "type") return Object.entries(KEYS_OF_TYPE).some(([key, type]) => isNew(key) && live.type !== type);
  const alternatives = Object.hasOwn(ALTERNATIVES, name) ? ALTERNATIVES[name] : undefined;
  return Boolean(alternatives?.includes(step) && alternatives.some(isNew));
}

/** Ports are keyed by number, but their names must differ too. Only a Service's single port may have none. */
function takesNameOfPort({ live: port }: LiveField, { live, declared }: LiveField): boolean {
  if (!isJsonMap(port) || !Array.isArray(live) || !Array.isArray(declared)) return false;
  const identity = ({ name, port, containerPort, protocol }: JsonMap) =>
    JSON.stringify([name ?? "", port ?? containerPort, protocol ?? "TCP"]);
  const present = new Set(live.filter(isJsonMap).map(identity));
  return declared
    .filter(isJsonMap)
    .filter((wanted) => !present.has(identity(wanted)))
    .some((wanted) => (wanted.name && port.name ? wanted.name === port.name : "port" in port));
}
