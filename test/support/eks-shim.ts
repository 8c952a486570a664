// moto cannot upgrade an EKS cluster or a node group, and gives every group an SSH key that nobody asked for.
import { randomUUID } from "node:crypto";

const ROUTE =
  /^(\/clusters(?:\/[^/?]+)?(?:\/node-groups(?:\/([^/?]+))?)?)(?:\/(updates|update-version)(\/[^/?]+)?)?(?:\?|$)/;

/** `forward` passes a call on to moto. Upgrades finish at once, and none is refused: order is for the tests to judge. */
export function eksShim(forward) {
  const versions = new Map();
  const upgrades = [];

  async function answer(call) {
    const [, object, group, verb, id] = ROUTE.exec(call.path) ?? [];
    if (id) return json({ update: { id: id.slice(1), status: "Successful", errors: [] } });
    if (verb && call.method === "POST") {
      const { version } = JSON.parse(call.body);
      if (version) versions.set(object, version);
      if (version) upgrades.push(`${group ?? "cluster"} ${version}`);
      return json({ update: { id: randomUUID(), status: "InProgress", type: "VersionUpdate" } });
    }
    const reply = await forward(call);
    if (!object || reply.status !== 200) return reply;
    if (call.method === "DELETE") versions.delete(object);
    const data = JSON.parse(reply.body);
    const described = data.cluster ?? data.nodegroup;
    if (described && versions.has(object)) described.version = versions.get(object);
    if (described?.remoteAccess?.ec2SshKey === "eksKeypair") delete described.remoteAccess;
    return json(data);
  }

  return { answer, upgrades };
}

function json(data) {
  return { status: 200, headers: { "content-type": "application/json" }, body: JSON.stringify(data) };
}
