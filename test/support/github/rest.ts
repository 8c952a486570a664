import { hash } from "node:crypto";
import { appRoutes } from "./apps.ts";
import { type Endpoint, errorBody, type Incoming, json, type Outgoing } from "./http.ts";
import { loadOperations, type Operation } from "./openapi.ts";
import { missingPermission } from "./permissions.ts";
import { type Call, notAccessible, Refusal, type Reply, routes } from "./routes.ts";
import type { State } from "./state.ts";
import { recordViolation } from "./violations.ts";

export const API_PREFIX = "/api/v3";
const API_VERSION = "2022-11-28";

let operations: Operation[] | undefined;

export function restEndpoint(state: State, request: Incoming): Endpoint {
  operations ??= loadOperations(Object.keys({ ...routes, ...appRoutes }));
  for (const operation of operations) {
    const inPath = operation.match(request.method, request.url.pathname.slice(API_PREFIX.length));
    if (inPath) return { operation: operation.id, serve: () => serve(state, request, operation, inPath) };
  }
  return { operation: "unknown", serve: () => violation(request, "the stand-in has no such route") };
}

function serve(state: State, request: Incoming, operation: Operation, inPath: object): Outgoing {
  if (request.headers["x-github-api-version"] !== API_VERSION) {
    return violation(request, `X-GitHub-Api-Version must be ${API_VERSION}`);
  }
  const params: Call["params"] = { ...Object.fromEntries(request.url.searchParams), ...inPath };
  const body = request.body.length > 0 ? JSON.parse(request.body.toString()) : undefined;
  const badRequest = operation.checkRequest(params, body);
  if (badRequest) return violation(request, `request: ${badRequest}`);

  const accepted = missingPermission(tokenOf(state, request)?.permissions, operation.id, request.method !== "GET");
  if (accepted) return json(403, errorBody(notAccessible().message), { "x-accepted-github-permissions": accepted });

  const [status, whole] = answer(state, request, operation, { params, body });
  const paged = request.method === "GET" && Array.isArray(whole);
  const { page, headers } = paged ? pageOf(whole, request.url, params) : { page: whole, headers: {} };
  const badReply = operation.checkReply(status, page);
  if (badReply) return violation(request, `reply ${status}: ${badReply}`);
  if (request.method !== "GET" || status !== 200) return json(status, page, headers);
  // Each page has an ETag of its own, which says nothing of the pages after it.
  const etag = `W/"${hash("sha256", JSON.stringify(page))}"`;
  if (request.headers["if-none-match"] === etag) return { status: 304, headers: { etag } };
  return json(status, page, { ...headers, etag });
}

function answer(state: State, request: Incoming, operation: Operation, call: Pick<Call, "params" | "body">): Reply {
  try {
    if (operation.id in appRoutes) return appRoutes[operation.id]({ ...call, state }, request.headers.authorization);
    const token = tokenOf(state, request);
    if (!token) throw new Refusal(401, "Bad credentials");
    if (token.grantedAt > state.now) throw notAccessible();
    const { owner, repo } = call.params;
    if (repo && `${owner}/${repo}`.toLowerCase() !== state.fullName.toLowerCase()) throw new Refusal(404, "Not Found");
    if (token.readOnly && request.method !== "GET") throw notAccessible();
    return routes[operation.id]({ ...call, state, login: token.login });
  } catch (error) {
    if (error instanceof Refusal) return [error.status, errorBody(error.message, error.errors)];
    throw error;
  }
}

function tokenOf(state: State, { headers }: Incoming) {
  return state.tokens.get(/^(?:token|bearer) (.+)$/i.exec(headers.authorization ?? "")?.[1]);
}

function pageOf(items: unknown[], url: URL, params: Call["params"]) {
  // An operation that has no `page` parameter goes by the cursor `after`.
  const cursor = "page" in params ? "page" : "after";
  const number = Number(params[cursor] ?? 1);
  const size = Math.min(params.per_page, 100);
  const next = new URL(url);
  next.searchParams.set(cursor, String(number + 1));
  return {
    page: items.slice((number - 1) * size, number * size),
    headers: number * size < items.length ? { link: `<${next}>; rel="next"` } : {},
  };
}

function violation({ method, url }: Incoming, what: string): Outgoing {
  const message = `${method} ${url.pathname}: ${what}`;
  recordViolation(message);
  return json(400, errorBody(message));
}
