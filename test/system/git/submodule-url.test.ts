import { expect, test } from "vitest";
import { onServerOf, resolveSubmoduleUrl } from "../../../src/system/git/submodule-url.ts";

const OWN = "https://git.example.com/acme/infra.git";
const MODULES = "https://git.example.com/acme/modules.git";

test.each([
  "../modules.git",
  "../../acme/modules.git",
  "git@git.example.com:acme/modules.git",
  "ssh://git@GIT.example.com:2222/acme/modules.git",
  "http://git.example.com/acme/modules.git",
  "https://somebody@git.example.com/acme/modules.git",
])("%s is fetched from the repository's server, by its own protocol", (written) => {
  expect(onServerOf(OWN, resolveSubmoduleUrl(written, OWN))).toBe(MODULES);
});

test.each([
  "https://other.example.com/acme/modules.git",
  "https://git.example.com:8443/acme/modules.git",
  "https://git.example.com@other.example.com/modules.git",
  "https://git.example.com.other.example.com/modules.git",
  "git@other.example.com:acme/modules.git",
])("%s gets no token", (written) => {
  expect([resolveSubmoduleUrl(written, OWN), onServerOf(OWN, written)]).toEqual([written, undefined]);
});

test.each(["/srv/repo.git", "file:///srv/repo.git", "ext::helper", "git://git.example.com/a.git", "-x:path", ""])(
  "%j is not fetched at all",
  (written) => expect(resolveSubmoduleUrl(written, OWN)).toBeUndefined(),
);
