// HCP Terraform on loopback, as far as an engine needs it to keep state there. It is no evidence of what the service
// does. The calls are those of internal/cloud/backend.go, internal/cloud/state.go and internal/backend/remote/ in
// hashicorp/terraform, which makes them through hashicorp/go-tfe. It cannot run anything: a test asserts that it is
// never asked to.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { tempDir, writeFiles } from "./temp.ts";

interface Workspace {
  mode: "local" | "remote" | "agent";
  locked?: boolean;
  state?: string;
}

/** The organisation is `acme`, and every workspace has the tag `k8s`. */
export async function startHcpTerraform(workspaces: Record<string, Workspace>) {
  const writes: string[] = [];
  const resource = (type: string, id: string, attributes: object) => ({ type, id, attributes });
  const describe = (name: string) =>
    resource("workspaces", `ws-${name}`, {
      name,
      "execution-mode": workspaces[name].mode,
      operations: workspaces[name].mode !== "local",
      "terraform-version": "1.3.0",
      "tag-names": ["k8s"],
      permissions: { "can-queue-run": true },
    });

  function answer(route: string, body: string): [number, unknown?] {
    const sent = () => JSON.parse(body).data.attributes;
    if (route === "GET ping") return [204];
    if (route === "GET organizations/acme/entitlement-set")
      return [200, { data: resource("entitlement-sets", "acme", { operations: true }) }];
    if (route === "GET organizations/acme/workspaces") {
      const pagination = { "current-page": 1, "total-pages": 1 };
      return [200, { data: Object.keys(workspaces).map(describe), meta: { pagination } }];
    }
    if (route === "POST organizations/acme/workspaces") {
      // The default, unless the organisation has chosen another: `execution-mode` in the Workspaces API.
      workspaces[sent().name] = { mode: "remote" };
      return [201, { data: describe(sent().name) }];
    }
    const [, method, name, rest] =
      /^(\w+) (?:organizations\/acme\/workspaces\/|workspaces\/ws-)([^/]+)\/?(.*)$/.exec(route) ?? [];
    const workspace = workspaces[name];
    if (!workspace) return [404];
    const version = resource("state-versions", "sv-1", {
      "hosted-state-download-url": `${api}workspaces/ws-${name}/state`,
    });
    switch (`${method} ${rest}`) {
      case "GET ":
      case "PATCH ":
        return [200, { data: describe(name) }];
      case "POST actions/lock":
      case "POST actions/unlock":
      case "POST actions/force-unlock":
        if (Boolean(workspace.locked) === (rest === "actions/lock")) return [409, { errors: [{ title: "conflict" }] }];
        workspace.locked = !workspace.locked;
        return [200, { data: describe(name) }];
      case "GET current-state-version":
        return workspace.state ? [200, { data: version }] : [404];
      case "GET state":
        return [200, JSON.parse(workspace.state)];
      case "POST state-versions":
        // This answer makes go-tfe send the state in the request, and not to a separate address.
        if (!sent().state) return [422, { errors: [{ title: "param is missing or the value is empty: state" }] }];
        if (!workspace.locked) return [409, { errors: [{ title: "the workspace is not locked" }] }];
        workspace.state = Buffer.from(sent().state, "base64").toString();
        return [201, { data: version }];
      case "GET current-state-version-outputs": {
        if (!workspace.state) return [404];
        const outputs = Object.entries<{ value: unknown; type: unknown }>(JSON.parse(workspace.state).outputs);
        const data = outputs.map(([name, { value, type }]) =>
          resource("state-version-outputs", `wsout-${name}`, { name, value, "detailed-type": type }),
        );
        return [200, { data }];
      }
      default:
        return [404];
    }
  }

  const server = createServer(async (request, response) => {
    const route = `${request.method} ${new URL(request.url, api).pathname.replace("/api/v2/", "")}`;
    const body = Buffer.concat(await request.toArray()).toString();
    if (request.method !== "GET") writes.push(route);
    const [status, reply] = request.headers.authorization === "Bearer hcp-token" ? answer(route, body) : [401];
    response.writeHead(status, { "content-type": "application/vnd.api+json", "tfp-api-version": "2.6" });
    response.end(reply && JSON.stringify(reply));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const hostname = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const api = `http://${hostname}/api/v2/`;
  const dir = await tempDir();
  // A `host` block takes the place of service discovery, which is only done over TLS.
  const services = ["tfe.v2", "tfe.v2.1", "state.v2"].map((service) => `"${service}" = "${api}"`).join("\n");
  await writeFiles(dir, {
    rc: `host "${hostname}" {\nservices = {\n${services}\n}\n}\ncredentials "${hostname}" { token = "hcp-token" }\n`,
  });
  return {
    hostname,
    workspaces,
    /** Each request that is not a GET, as `POST workspaces/ws-prod/actions/lock`. */
    writes,
    env: { TF_CLI_CONFIG_FILE: join(dir, "rc") },
    stop: () => void server.close(),
  };
}
