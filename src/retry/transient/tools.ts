import { defineKinds } from "../define-kinds.ts";

export const TOOL_ERRORS = defineKinds("transient", {
  "the state is locked, or not yet readable": [
    /error (?:acquiring the state lock|locking state)|state blob is already locked|workspace (?:is )?already locked/,
    /state data in S3 does not have the expected content|stack is currently locked/,
  ],
  "a provider failed to start": [/timeout while waiting for plugin to start|timed out waiting for server handshake/],
  // The next plan knows what this one had to guess.
  "the plan is stale": [
    /provider produced inconsistent final plan|saved plan is stale|diffs didn't match during apply/,
    // The Helm provider guesses a release's metadata. Any other value that differs is a fault that stays.
    /inconsistent result after apply.{0,500}unexpected new value: \.metadata/,
  ],
  "a download was cut short": [
    /not a valid zip file|unexpected end of (?:file|archive)|short read|incorrect response size|invalid index-pack output/,
    /index-pack failed|bytes of body are still expected|hash sum mismatch|mirror sync in progress|failed to fetch some index files/,
  ],
  "a new machine is still booting": [
    /system is booting up|dpkg (?:frontend )?lock|guest agent is not running|cloud-init .{0,40}still running|VMAgentStatusCommunicationError/,
  ],
  "Vault has no active node": [
    /local node not active|active cluster node not found|upgrading from non-versioned to versioned|required index state not present/,
  ],
});
