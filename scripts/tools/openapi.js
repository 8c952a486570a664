import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runQuietly } from "./programs.js";

const DESCRIPTION = "package/generated/api.github.com.json";

/** The package unpacks to 400 MB. Only one description is kept, without its prose and examples. */
export async function installOpenapi(dir, { openapi }) {
  const download = join(dir, "download");
  mkdirSync(download, { recursive: true });
  const tarball = (await runQuietly("npm", ["pack", "--silent", openapi], { cwd: download })).trim();
  await runQuietly("tar", ["-xzf", tarball, DESCRIPTION], { cwd: download });
  const { paths, components } = JSON.parse(readFileSync(join(download, DESCRIPTION), "utf8"), withoutProse);
  writeFileSync(join(dir, "github.json"), JSON.stringify({ paths, components: { ...components, examples: {} } }));
  rmSync(download, { recursive: true });
}

/** A property that is itself named "description" holds a schema, not a string, and stays. */
function withoutProse(key, value) {
  return ["description", "summary", "example"].includes(key) && typeof value === "string" ? undefined : value;
}
