import assert from "node:assert/strict";
import { actionDir } from "../support/bundle.ts";
import { importedCommit } from "../support/fast-import.ts";
import { git } from "../support/git.ts";
import { tempDir } from "../support/temp.ts";
import { startWorld } from "../support/world.ts";
import { gitAt } from "./bare.ts";
import { useLargeRepo } from "./large-repo.ts";
import { atMost } from "./measure.ts";
import { PRINT_PEAK_MEMORY } from "./peak-memory.ts";

const UNAPPLIED = 100;
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

/** Each commit edits the cluster, and adds a file elsewhere. */
function pushUnapplied({ github, clusterFiles }) {
  const commits = Array.from({ length: UNAPPLIED }, (_, index) => {
    const files = { ...clusterFiles({ a: `edit ${index}` }), [`services/s${index}/new.txt`]: `${index}` };
    return importedCommit({ ref: "refs/heads/next", mark: index + 1, parents: index ? [] : [github.tip()], files });
  });
  git(github.dir, ["fast-import", "--quiet"], { input: commits.join("") });
  return github.forcePush("next");
}

export default async function largeRepo() {
  const [world] = await Promise.all([startWorld(), actionDir()]);
  const { github } = world;
  const measure = async (event, result) => {
    github.takeTraffic();
    const ran = await world.run(event, { env: { NODE_OPTIONS: `--import=${JSON.stringify(PRINT_PEAK_MEMORY[1])}` } });
    if (result) assert.equal(ran.outputs.result, result, ran.log);
    else assert.equal(ran.code, 0, ran.log);
    return { ...github.takeTraffic(), peakMb: Math.round(Number(ran.stderr.trim().split("\n").at(-1)) / 1024) };
  };
  try {
    await useLargeRepo(github);
    await gitAt(github, await tempDir(), "clone", "--quiet", "--bare", "--depth=1", github.cloneUrl, ".");
    const clone = github.takeTraffic().bytes;

    const opened = github.openPull(world.clusterFiles({ a: "1" }), { onto: github.tip("main~200") });
    const plan = await measure(opened, "changes");
    github.advance(60);
    const approve = await measure(github.comment(opened.number, "bob", "/approve"));
    assert.equal(github.gate(opened.number).state, "success");
    await measure(github.merge(opened.number), "applied");
    const push = await measure(pushUnapplied(world), "blocked");
    assert.match(github.botComments(github.issues()[0].number).join(), new RegExp(`edit ${UNAPPLIED - 1}`));

    const traffic = ({ bytes, git: requests }) => `${megabytes(bytes)} in ${requests} git requests`;
    const against = (run) => `${traffic(run)}, against ${megabytes(clone)}`;
    return [
      atMost("Bytes for /approve, against a depth-1 clone", approve.bytes / clone, 0.05, against(approve)),
      atMost("Bytes for the plan of a branch that is 200 commits behind", plan.bytes / clone, 1.2, against(plan)),
      atMost(`Peak memory in MB for a push with ${UNAPPLIED} unapplied commits`, push.peakMb, 512, traffic(push)),
    ];
  } finally {
    await github.stop();
  }
}
