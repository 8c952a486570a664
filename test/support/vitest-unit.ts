// Keeps the unit tier from programs and sockets that it could reach with no import to show it: `fetch`, or a package.
import childProcess from "node:child_process";
import { syncBuiltinESMExports } from "node:module";
import { Socket } from "node:net";
import { afterEach } from "vitest";

const attempts: string[] = [];

const refuse = (what: string) => () => {
  attempts.push(what);
  throw new Error(`A unit test may not ${what}.`);
};

for (const name of ["spawnSync", "execSync", "execFileSync"]) childProcess[name] = refuse("start a program");
childProcess.ChildProcess.prototype.spawn = refuse("start a program");
Socket.prototype.connect = refuse("open a connection");
syncBuiltinESMExports();

// The code under test may have caught the error.
afterEach(() => {
  const [first] = attempts.splice(0);
  if (first) throw new Error(`A unit test may not ${first}. See "Tiers" in docs/development.md.`);
});
