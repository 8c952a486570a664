import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { terraformEngine } from "../../../src/engines/terraform/engine.ts";
import { terragruntEngine } from "../../../src/engines/terraform/terragrunt/engine.ts";
import { createSecrets } from "../../../src/system/secrets.ts";
import { systemShell } from "../../../src/system/shell.ts";
import { tempDir, writeFiles } from "../../support/temp.ts";
import { toolEnv } from "../../support/tools.ts";

export const BINARIES = ["tofu", "terraform"];

export async function checkout(files) {
  const root = await tempDir();
  await writeFiles(root, files);
  return root;
}

/** An engine on the folder `infra` of a checkout. */
export async function openStage(binary, root, options = {}) {
  const { phase = "apply", pins = {}, env = {}, disposable, scratch = await tempDir(), ...rest } = options;
  const settings = {
    ...{ kind: "terraform", dir: "infra", binary, varFiles: [], vars: {}, backendConfig: { values: {}, files: [] } },
    ...rest,
  };
  const home = await tempDir();
  const real = systemShell({
    env: {
      HOME: home,
      ...toolEnv("opentofu", "terraform", "providers", ...(rest.kind === "terragrunt" ? [rest.kind] : [])),
      ...env,
    },
    dir: home,
  });
  const commands = [];
  const shell = { ...real, run: (command) => (commands.push(command.run), real.run(command)) };
  const printed = [];
  const secrets = createSecrets({ hashKey: "key" });
  const cluster = { file: "prod.slipway.yaml" };
  const context = { cluster, phase, root, scratch, secrets, pins, disposable, print: (line) => printed.push(line) };
  const engine = (settings.kind === "terragrunt" ? terragruntEngine : terraformEngine)(context, settings, shell);
  const attempt = { timeoutMs: 60_000, signal: new AbortController().signal, env: {} };
  const tryPlan = (request = {}) =>
    engine.plan({ applyTimeoutMs: 2_400_000, vars: {}, replace: [], destroy: false, ...request }, attempt);
  const plan = async (request) => must(await tryPlan(request));
  const apply = (onChange = () => {}, signal = attempt.signal) => engine.apply({ ...attempt, signal }, onChange);
  const converge = async (request) => (await plan(request), must((await apply()).outcome));
  const outputs = async () => must(await engine.outputs(attempt));
  return { engine, attempt, scratch, secrets, printed, commands, tryPlan, plan, apply, converge, outputs };
}

export function must(outcome) {
  if (!outcome.ok) throw new Error(JSON.stringify(outcome.diagnostics, null, 2));
  return outcome.value;
}

export const actionsOf = (planned) => planned.changes.map(({ action, address }) => `${action} ${address}`).sort();
export const filesIn = (root) => readdirSync(root, { recursive: true }).sort();

/** Serves on loopback until the test ends. `answer` returns a status, a body and headers. */
export async function serve(answer) {
  const server = createServer(async (request, response) => {
    const [status, body, headers] = answer(request, Buffer.concat(await request.toArray()).toString());
    response.writeHead(status, headers).end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A server for the `http` backend. */
export async function stateServer() {
  const store = { state: undefined, lock: undefined, refusesWrites: false, methods: [] };
  const address = await serve(({ method }, body) => {
    store.methods.push(method);
    if (method === "GET") return store.state ? [200, store.state] : [404];
    if (method === "LOCK" && store.lock) return [423, store.lock];
    if (method === "POST" && store.refusesWrites) return [403];
    if (method === "POST") store.state = body;
    else store.lock = method === "LOCK" ? body : undefined;
    return [200];
  });
  return { store, backendConfig: { values: { address, lock_address: address, unlock_address: address }, files: [] } };
}
