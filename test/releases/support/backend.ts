import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/**
 * The ledger holds a digest of each state's address, so the address must be the same on every machine. This name
 * never resolves: the engine reaches it through the backend, which is also its HTTP proxy.
 */
export const stateAddress = (name: string) => `http://state.invalid/${name}`;

/** Terraform's `http` backend on loopback. `states` has the text of each state, by name. */
export async function startBackend(states: Record<string, string> = {}) {
  const server = createServer(async (request, response) => {
    const name = new URL(request.url).pathname.slice(1);
    const body = await text(request);
    if (request.method === "GET") return response.writeHead(states[name] ? 200 : 404).end(states[name]);
    if (backend.refusesWrites) return response.writeHead(403).end();
    states[name] = body;
    response.end();
  });
  server.on("connection", (socket) => socket.unref());
  await once(server.listen(0, "127.0.0.1").unref(), "listening");

  /** Each resource's attributes, by name. */
  const resources = (name = "prod") =>
    Object.fromEntries(
      JSON.parse(states[name] ?? '{"resources":[]}').resources.map((one) => [one.name, one.instances[0].attributes]),
    );
  const backend = {
    states,
    refusesWrites: false,
    env: { HTTP_PROXY: `http://127.0.0.1:${server.address().port}`, NO_PROXY: "127.0.0.1" },
    resources,
    /** Each resource's `input`, by name. */
    inputs: (name?: string) =>
      Object.fromEntries(Object.entries(resources(name)).map(([key, { input }]) => [key, input?.value])),
  };
  return backend;
}
