import { existsSync } from "node:fs";
import { dirname, join, posix, relative } from "node:path";
import { digestOf } from "../../../lib/digest.ts";
import type { AttemptContext } from "../../../model/engine.ts";
import { MODULE_SOURCE_PIN } from "../../../model/fetched-modules.ts";
import type { Pins } from "../../../model/plan.ts";
import { listFileDigests, readFetchedCommit } from "../module-sources.ts";
import type { TerragruntStage } from "./stage.ts";

const NAMES_A_VERSION = /^tfr:\/\/[^\uE005]*\?version=[^\uE005]+$|^[^\uE005]*[?&]ref=[\da-f]{40}(?:&|$)/;
const DOWNLOAD_MARK = ".terragrunt-source-version";

/** What Terragrunt fetched for a remote `source` that names no version, as for a module of the root. */
export async function readSourcePin(stage: TerragruntStage, workDir: string, attempt: AttemptContext): Promise<Pins> {
  const { source, generated } = stage.unit;
  if (!source || !("remote" in source) || NAMES_A_VERSION.test(source.remote)) return {};
  let fetched = workDir;
  while (!existsSync(join(fetched, DOWNLOAD_MARK)) && fetched !== dirname(fetched)) fetched = dirname(fetched);
  if (fetched === dirname(fetched)) fetched = workDir;
  const name = `${MODULE_SOURCE_PIN}terraform.source`;
  if (existsSync(join(fetched, ".git")))
    return { [name]: await readFetchedCommit(stage.shell, fetched, "the unit's source", attempt) };

  // The unit's own files are among its inputs, and what is generated may differ between a plan and its apply.
  const inside = relative(fetched, workDir);
  const isFetched = (path: string) => {
    const own = posix.relative(inside, path);
    const isOwn = !own.startsWith("..") && (generated.includes(own) || existsSync(join(stage.dir, own)));
    return !isOwn && !/(?:^|\/)\.terra(?:grunt|form)/.test(path);
  };
  return { [name]: digestOf(listFileDigests(fetched, isFetched).sort()) };
}
