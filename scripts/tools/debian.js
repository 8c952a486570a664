import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { findProgram, runQuietly } from "./programs.js";

/** Unpacks packages from the machine's apt sources. Nothing is installed on the machine, and apt's own lists stay as they are. */
export async function installDebian(dir, { debian }) {
  if (!findProgram("apt-get")) throw new Error(`Use a machine with apt: ${debian.join(", ")} come from Debian.`);
  const apt = join(dir, "apt");
  mkdirSync(join(apt, "lists", "partial"), { recursive: true });
  const settings = [`Dir::State::Lists=${apt}/lists`, `Dir::Cache=${apt}`, "Acquire::Retries=3"];
  const options = settings.flatMap((setting) => ["-o", setting]);
  await runQuietly("apt-get", [...options, "update"]);
  await runQuietly("apt-get", [...options, "download", ...debian], { cwd: apt });
  for (const file of readdirSync(apt).filter((name) => name.endsWith(".deb"))) {
    await runQuietly("dpkg-deb", ["--extract", join(apt, file), dir]);
  }
  rmSync(apt, { recursive: true });
}
