import { Agent, request as send } from "node:https";

/** The tests' own view of a cluster. It shares no code with the client under test. */
export function apiClient(server, ca, token) {
  const agent = new Agent({ ca, keepAlive: true, maxSockets: 8 });

  const request = (method, path, body?, type = "application/json") =>
    new Promise((resolve, reject) => {
      const headers = { authorization: `Bearer ${token}`, "content-type": type };
      send(server + path, { method, agent, headers }, async (response) => {
        const text = Buffer.concat(await response.toArray().catch(() => [])).toString();
        resolve({ status: response.statusCode, body: text.startsWith("{") ? JSON.parse(text) : text });
      })
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });
  const must = async (method, path, body?, type?) => {
    const answer = await request(method, path, body, type);
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.body.message ?? answer.body}`);
    return answer.body;
  };
  const pathOf = async ({ apiVersion, kind, metadata: { namespace = "default", name } }) => {
    const base = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
    const resource = (await must("GET", base)).resources.find((one) => one.kind === kind && !one.name.includes("/"));
    return `${base}${resource.namespaced ? `/namespaces/${namespace}` : ""}/${resource.name}/${name}`;
  };

  return {
    request,
    /** By path, such as /api/v1/namespaces/default/configmaps/a. Nothing when it does not exist. */
    async get(path) {
      const { status, body } = await request("GET", path);
      if (status !== 200 && status !== 404) throw new Error(`GET ${path}: ${body.message ?? body}`);
      return status === 200 ? body : undefined;
    },
    /** A merge patch, as somebody's edit by hand. End the path in /status to set a status. */
    patch: (path, body) => must("PATCH", `${path}?fieldManager=by-hand`, body, "application/merge-patch+json"),
    remove: (path) => must("DELETE", path),
    async apply(...objects) {
      for (const object of objects) {
        const path = `${await pathOf(object)}?fieldManager=test&force=true`;
        await must("PATCH", path, object, "application/apply-patch+yaml");
      }
    },
    close: () => agent.destroy(),
  };
}
