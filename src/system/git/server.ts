// The three things that Slipway asks of a git server, each in one request (gitprotocol-v2, gitprotocol-pack).
import { batched } from "./batch.ts";
import { DELIMITER, FLUSH, packet, readPackets, readSideband, textOf } from "./pkt-line.ts";
import { connectSmartHttp, type SmartHttpOptions } from "./smart-http.ts";
import { TransferFailure } from "./transfer-failure.ts";

export interface PackRequest {
  wants: string[];
  /** Commits that the store has, with their history down to `shallow`. */
  haves?: string[];
  shallow?: string[];
  depth?: number;
  /** Left out for a server that refuses it. */
  filter?: string;
  /** The pack may hold differences from whatever the `haves` refer to. */
  thin?: boolean;
}

/** `shallow` are the commits that come without their parents. */
export type TakePack<T> = (
  pack: AsyncIterable<Buffer>,
  reply: { shallow: string[]; isFiltered: boolean },
) => Promise<T>;

/** The server moves `ref` only if it is at `from`, or without one, if there is no such ref. Without `to`, it is deleted. */
export interface RefUpdate {
  ref: string;
  from?: string;
  to?: string;
}

/** Each call is one attempt. It throws a `TransferFailure`, or `NeedsGitClient`. */
export interface GitServer {
  /** False when it is known that only git's own client will do. */
  isDirect(): Promise<boolean>;
  /** At least the refs that start with these. Calls that are made together share a request. */
  listRefs(prefixes: string[]): Promise<Map<string, string>>;
  fetchPack<T>(request: PackRequest, take: TakePack<T>): Promise<T>;
  push(update: RefUpdate, pack: Buffer): Promise<void>;
}

const NO_COMMIT = "0".repeat(40);

export function connectServer(options: SmartHttpOptions): GitServer {
  const http = connectSmartHttp(options);
  const refusedFilters = new Set<string | undefined>();

  function command<T>(name: string, args: string[], read: (packets: AsyncGenerator<Buffer>) => Promise<T>): Promise<T> {
    const body = [packet(`command=${name}\n`), DELIMITER, ...args.map((arg) => packet(`${arg}\n`)), FLUSH].join("");
    return http.post("git-upload-pack", Buffer.from(body), (reply) => read(readPackets(reply)));
  }

  const listRefs = batched((prefixes: string[]) =>
    command("ls-refs", each("ref-prefix", prefixes), async (packets) => {
      const refs = new Map<string, string>();
      for await (const line of packets) {
        const [, commit, ref] = /^([\da-f]{40}) (\S+)/.exec(textOf(line)) ?? [];
        if (!commit || !ref) throw new TransferFailure("The reply is not a list of refs.");
        refs.set(ref, commit);
      }
      return refs;
    }),
  );

  async function fetchPack<T>(request: PackRequest, take: TakePack<T>): Promise<T> {
    const filter = refusedFilters.has(request.filter) ? undefined : request.filter;
    try {
      return await command("fetch", fetchArguments({ ...request, filter }), async (packets) =>
        take(readSideband(packets), { shallow: await readUpToPack(packets), isFiltered: filter !== undefined }),
      );
    } catch (error) {
      if (!filter || !(error instanceof TransferFailure) || error.isNotFound) throw error;
      // A server that allows no filter at all hangs up without a word.
      if (!/\bfilter\b/.test(error.message) && !(await http.lacks(/fetch=.*\bfilter\b/))) throw error;
      refusedFilters.add(filter);
      return fetchPack(request, take);
    }
  }

  const push: GitServer["push"] = ({ ref, from = NO_COMMIT, to = NO_COMMIT }, pack) => {
    const update = Buffer.from(packet(`${from} ${to} ${ref}\0 report-status side-band-64k quiet`) + FLUSH);
    return http.post("git-receive-pack", Buffer.concat([update, pack]), async (reply) => {
      let messages = "";
      const report: string[] = [];
      for await (const line of readPackets(readSideband(readPackets(reply), (text) => (messages += text))))
        report.push(textOf(line));
      if (report.includes("unpack ok") && report.includes(`ok ${ref}`)) return;
      const reasons = report.filter((line) => line !== "unpack ok").map((line) => line.replace(/^ng \S+ /, ""));
      throw new TransferFailure(`${messages}\n[remote rejected] (${reasons.join("; ")})`);
    });
  };

  return { isDirect: http.isDirect, listRefs, fetchPack, push };
}

function each(name: string, values: (string | number | undefined)[] = []): string[] {
  return values.flatMap((value) => (value === undefined ? [] : `${name} ${value}`));
}

/** With `done`, the server sends the pack at once, and does not negotiate. */
function fetchArguments({ wants, haves, shallow, depth, filter, thin }: PackRequest): string[] {
  return [
    ...(thin ? ["thin-pack"] : []),
    "no-progress",
    "ofs-delta",
    ...each("shallow", shallow),
    ...each("deepen", [depth]),
    ...each("filter", [filter]),
    ...each("want", wants),
    ...each("have", haves),
    "done",
  ];
}

async function readUpToPack(packets: AsyncGenerator<Buffer>): Promise<string[]> {
  const shallow: string[] = [];
  for (let next = await packets.next(); !next.done; next = await packets.next()) {
    const line = textOf(next.value);
    if (line === "packfile") return shallow;
    if (/^shallow [\da-f]{40}$/.test(line)) shallow.push(line.slice(-40));
  }
  throw new TransferFailure("The reply holds no pack.");
}
