import { builtIn, custom, definition, deployment } from "../../../support/kube-objects.ts";

/** One thing that a history edits. In a path, `name=A` is the item of a list with that name. */
export interface Slot {
  path: string[];
  values: unknown[];
  /** What the server puts there when nobody does. */
  byDefault?: unknown;
  /** kubectl cannot undo an edit of it by hand, or another tool cannot add it. */
  gitOnly?: boolean;
}

const slot = (path: string, values: unknown[], more = {}): Slot => ({ path: path.split("/"), values, ...more });
const gitOnly = { gitOnly: true };
const keys = (path: string, values: unknown[]) => ["a", "b", "c"].map((key) => slot(`${path}/${key}`, values));
const METADATA = [...keys("metadata/labels", ["1", "2"]), slot("metadata/annotations/note", ["x", "y"])];
const POD = "spec/template/spec";
const APP = `${POD}/containers/name=app`;

export const WIDGETS = definition("Widget");
const text = { type: "string" };
WIDGETS.spec.versions[0].schema.openAPIV3Schema.properties.spec = {
  type: "object",
  properties: {
    size: { type: "integer", default: 1 },
    tags: { type: "array", items: text },
    options: { type: "object", additionalProperties: text },
    parts: {
      type: "array",
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["name"],
      items: { type: "object", required: ["name"], properties: { name: text, color: text, shape: text } },
    },
    owner: text,
  },
};

const DEPLOYMENT = {
  path: "/apis/apps/v1/namespaces/*/deployments",
  base: (name) => deployment(name),
  slots: [
    ...METADATA,
    slot("spec/replicas", [0, 2, 3], { byDefault: 1 }),
    slot("spec/minReadySeconds", [5, 10]),
    slot("spec/strategy", [{ type: "Recreate" }, { type: "RollingUpdate", rollingUpdate: { maxSurge: 2 } }], {
      ...gitOnly,
      byDefault: { type: "RollingUpdate", rollingUpdate: { maxSurge: "25%", maxUnavailable: "25%" } },
    }),
    slot(`${POD}/nodeSelector`, [{ zone: "a" }, { zone: "b" }]),
    slot(`${POD}/tolerations`, [
      [{ key: "a", operator: "Exists" }],
      [
        { key: "b", value: "1" },
        { key: "c", value: "2" },
      ],
    ]),
    slot(`${POD}/volumes/name=data`, [{ emptyDir: {} }, { configMap: { name: "c" } }, { secret: { secretName: "s" } }]),
    slot(`${POD}/containers/name=side`, [{ image: "side:1" }, { image: "side:2" }]),
    slot(`${APP}/args`, [["one"], ["one", "two"]]),
    ...["A", "B", "C"].map((name) => slot(`${APP}/env/name=${name}`, [{ value: "1" }, { value: "2" }])),
    slot(`${APP}/env/name=D`, [{ value: "1" }, { valueFrom: { secretKeyRef: { name: "s", key: "k" } } }], gitOnly),
    slot(`${APP}/ports/name=http`, [{ containerPort: 80 }, { containerPort: 81 }], gitOnly),
    slot(`${APP}/resources/limits/cpu`, ["1", "2"]),
    slot(`${APP}/livenessProbe`, [{ tcpSocket: { port: 80 } }, { tcpSocket: { port: 81 }, periodSeconds: 5 }]),
    slot(`${APP}/readinessProbe`, [{ tcpSocket: { port: 80 } }, { exec: { command: ["true"] } }], gitOnly),
  ],
};

/** Seeds take turns through these. Deployments have the most to get wrong, and come twice. */
export const KINDS = [
  DEPLOYMENT,
  {
    path: "/api/v1/namespaces/*/services",
    base: (name) => builtIn("v1", "Service", name, { spec: { ports: [{ name: "main", port: 443 }] } }),
    slots: [
      ...METADATA,
      slot("spec/selector", [{ app: "a" }, { app: "b" }]),
      slot("spec/ports/name=http", [{ port: 80 }, { port: 81 }, { port: 81, targetPort: 8080 }], gitOnly),
      slot(
        "spec/ports/name=metrics",
        [9090, 9091].map((targetPort) => ({ port: 9090, targetPort })),
      ),
      slot("spec/internalTrafficPolicy", ["Local"], { byDefault: "Cluster" }),
      slot("spec/publishNotReadyAddresses", [true]),
    ],
  },
  {
    path: "/api/v1/namespaces/*/configmaps",
    base: (name) => builtIn("v1", "ConfigMap", name),
    slots: [...METADATA, ...keys("data", ["1", "2", "3"]), slot("binaryData/blob", ["AAE=", "AAI="])],
  },
  DEPLOYMENT,
  {
    path: "/api/v1/namespaces/*/secrets",
    base: (name) => builtIn("v1", "Secret", name),
    slots: [
      ...METADATA,
      ...keys(
        "data",
        ["first-value", "second-value"].map((value) => btoa(value)),
      ),
    ],
  },
  {
    path: "/apis/example.com/v1/namespaces/*/widgets",
    base: (name) => custom("Widget", name, { owner: "us" }),
    slots: [
      ...METADATA,
      slot("spec/size", [2, 3], { byDefault: 1 }),
      slot("spec/tags", [["a"], ["a", "b"]]),
      ...keys("spec/options", ["1", "2"]),
      ...["x", "y"].map((name) => slot(`spec/parts/name=${name}`, [{ color: "red" }, { shape: "round" }], gitOnly)),
    ],
  },
];

const itemName = (step = "") => /^name=(.*)/.exec(step)?.[1];
const stepInto = (value, step) => (itemName(step) ? value?.find(({ name }) => name === itemName(step)) : value?.[step]);

export function readSlot(object, { path }: Slot) {
  return path.reduce(stepInto, object);
}

/** Undefined removes it. */
export function writeSlot(object, { path }: Slot, value): void {
  let parent = object;
  for (const [index, step] of path.slice(0, -1).entries()) {
    if (value === undefined && !stepInto(parent, step)) return;
    parent = stepInto(parent, step) ?? (parent[step] = itemName(path[index + 1]) ? [] : {});
  }
  const name = itemName(path.at(-1));
  if (!name) return void (parent[path.at(-1)] = structuredClone(value));
  const index = parent.findIndex((item) => item.name === name);
  parent.splice(index < 0 ? parent.length : index, 1, ...(value ? [{ name, ...structuredClone(value) }] : []));
}
