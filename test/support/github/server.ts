import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { dropEndedTokens } from "./apps.ts";
import { type Delivery, Faults } from "./faults.ts";
import type { Incoming } from "./http.ts";
import { API_PREFIX, restEndpoint } from "./rest.ts";
import type { State } from "./state.ts";
import { Transport } from "./transport.ts";
import { recordViolation } from "./violations.ts";

export interface LoggedRequest {
  operation: string;
  method: string;
  path: string;
  status?: number;
  /** Of both bodies. */
  bytes?: number;
  /** It only asks git where some branches are. */
  listsRefs?: boolean;
}

export class Server {
  readonly requests: LoggedRequest[] = [];
  readonly faults = new Faults();
  latencyMs = 0;
  private readonly transport: Transport;
  private readonly http = createServer((request, response) => {
    this.handle(request, response).catch((error) => {
      // A client that was killed halfway through its request is no fault of the stand-in.
      if (request.complete) recordViolation(`The stand-in failed on ${request.url}: ${error.stack}`);
      response.destroy();
    });
  });

  constructor(private readonly state: State) {
    this.transport = new Transport(state);
  }

  /** Neither the server nor its connections keep the process alive. */
  async listen(): Promise<void> {
    this.http.keepAliveTimeout = 0;
    this.http.on("connection", (socket) => socket.unref());
    await once(this.http.listen(0, "127.0.0.1").unref(), "listening");
    this.state.url = `http://127.0.0.1:${(this.http.address() as AddressInfo).port}`;
  }

  close(): void {
    this.http.close().closeAllConnections();
  }

  private async handle(message: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, url: path, headers } = message;
    const request = { method, url: new URL(path, this.state.url), headers, body: await buffer(message) } as Incoming;
    const endpoint = path.startsWith(`${API_PREFIX}/`)
      ? restEndpoint(this.state, request)
      : this.transport.endpoint(request);
    const logged: LoggedRequest = { operation: endpoint.operation, method, path };
    if (request.body.includes("command=ls-refs")) logged.listsRefs = true;
    this.requests.push(logged);
    const serve = () => {
      dropEndedTokens(this.state);
      return endpoint.serve();
    };
    const delivery = await this.faults.serve({ ...endpoint, serve }, this.state.now);
    logged.status = delivery.status;
    logged.bytes = request.body.length + Buffer.byteLength(delivery.body ?? "");
    if (this.latencyMs > 0) await sleep(this.latencyMs);
    this.deliver(response, delivery);
  }

  private deliver(response: ServerResponse, { status, headers, body = "", broken }: Delivery): void {
    if (broken === "lost-reply") return void response.destroy();
    response.writeHead(status, { ...headers, date: new Date(this.state.now * 1000).toUTCString() });
    if (broken === "cut-reply") response.write(body.slice(0, body.length >> 1), () => response.destroy());
    else response.end(body);
  }
}
