import { resolve } from "node:path";
import { openStore, type GitStore } from "../system/git/store.ts";
import { createGitTransport, type GitTransport, type RemoteOptions } from "../system/git/transport.ts";

export interface LedgerRemote {
  store: GitStore;
  transport: GitTransport;
}

/** The cache of the ledger's branch, in `dir/ledger.git`. With no token, git uses the user's own credentials. */
export function openLedgerRemote(options: RemoteOptions): LedgerRemote {
  const store = openStore(resolve(options.dir, "ledger.git"), options.env);
  return { store, transport: createGitTransport(store, { ...options, personal: !options.token }) };
}
