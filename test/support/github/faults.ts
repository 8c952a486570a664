import { type Endpoint, errorBody, json, type Outgoing } from "./http.ts";

export type FaultKind =
  /** That status, and nothing is done. */
  | number
  /** The secondary limit: 403 with `retry-after`. */
  | "rate-limit"
  /** The hourly limit: 403 with `x-ratelimit-reset`. */
  | "quota"
  /** The limit on new issues and comments, which comes as a failed validation (cli/cli#4801). */
  | "too-quickly"
  /** The conversation is locked, and no bot counts as a collaborator (renovatebot/renovate#6215). */
  | "locked"
  /** The token lacks the permission. */
  | "forbidden"
  /** The work is done, and then the connection drops, the body stops halfway, or a gateway says 502. */
  | "lost-reply"
  | "cut-reply"
  | "502-after"
  /** An empty list, as for a commit whose pull request GitHub does not know yet. */
  | "not-yet-known"
  /** Awaited before the request is served as usual: for races, and for holding a request. */
  | (() => unknown);

export interface Fault {
  /** An operation, as the request log names it. Default: every request. */
  on?: string | RegExp;
  with: FaultKind;
  /** Default: 1. */
  times?: number;
  /** Matching requests to let through first. */
  skip?: number;
  /** How long a limit lasts. Default: 1. */
  seconds?: number;
}

export type Delivery = Outgoing & { broken?: "lost-reply" | "cut-reply" };

export class Faults {
  private pending: Required<Fault>[] = [];

  add(fault: Fault): void {
    this.pending.push({ on: /./, times: 1, skip: 0, seconds: 1, ...fault });
  }

  clear(): void {
    this.pending = [];
  }

  async serve(endpoint: Endpoint, now: number): Promise<Delivery> {
    const fault = this.take(endpoint.operation);
    if (!fault) return endpoint.serve();
    const { with: kind, seconds } = fault;
    if (typeof kind === "number") return json(kind, errorBody("Server Error"));
    if (typeof kind === "function") {
      await kind();
      return endpoint.serve();
    }
    switch (kind) {
      case "rate-limit":
        return json(403, errorBody("You have exceeded a secondary rate limit."), { "retry-after": String(seconds) });
      case "quota":
        return json(403, errorBody("API rate limit exceeded for installation."), {
          "x-ratelimit-remaining": "0",
          "x-ratelimit-reset": String(now + seconds),
        });
      case "too-quickly":
        return json(422, errorBody("Validation Failed", [{ code: "custom", message: "was submitted too quickly" }]));
      case "locked":
        return json(403, errorBody("Unable to create comment because issue is locked."));
      case "forbidden":
        return json(403, errorBody("Resource not accessible by integration"));
      case "not-yet-known":
        return json(200, []);
      case "502-after":
        await endpoint.serve();
        return { status: 502, headers: { "content-type": "text/html" }, body: "<h1>Bad Gateway</h1>" };
      default:
        return { ...(await endpoint.serve()), broken: kind };
    }
  }

  private take(operation: string): Required<Fault> | undefined {
    for (const fault of this.pending) {
      const matches = typeof fault.on === "string" ? fault.on === operation : fault.on.test(operation);
      if (!matches || fault.times === 0 || fault.skip-- > 0) continue;
      fault.times--;
      return fault;
    }
    return undefined;
  }
}
