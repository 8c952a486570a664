import assert from "node:assert/strict";

/** The requests of each run on a pull request of one small root, by what the run is for. */
export async function trafficOfPull({ github, clusterFiles, open, run, say }) {
  const counted = async (act) => {
    github.takeTraffic();
    await act();
    return github.takeTraffic();
  };
  const first = await counted(() => open(clusterFiles({ a: "0" })));
  const opened = github.openPull(clusterFiles({ a: "1" }));
  const { number } = opened;
  // The default branch has usually moved on.
  github.push({ "README.md": "# Clusters\n" });
  const traffic = {
    "the plan that starts the ledger": first,
    "a new pull request's plan": await counted(() => run(opened)),
    "the plan of a further push": await counted(() => run(github.pushToPull(number, clusterFiles({ a: "2" })))),
    "/approve": await counted(() => say(number, "bob", "/approve")),
  };
  assert.equal(github.gate(number).state, "success");
  return traffic;
}
