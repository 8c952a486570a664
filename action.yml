name: Slipway
description: Run Kubernetes clusters from pull requests. Plan, approve, apply, retry, and commit the assets.
author: The Slipway authors
branding:
  icon: anchor
  color: blue

inputs:
  github-token:
    description: The token for GitHub's API and for git. No engine or script is given it.
    default: ${{ github.token }}
  app-id:
    description: The App ID or client ID of a GitHub App. Slipway then acts as that App, and renews its tokens for as long as the job lasts.
  app-private-key:
    description: That App's private key, from a secret. No engine or script is given it.
  mode:
    description: "`auto` does everything in one job. The fleet workflow splits it into `route`, `run` and `report`."
    default: auto
  clusters:
    description: Work on these clusters only. Names or patterns, with commas or spaces between them.
  parallel:
    description: How many clusters are worked on at a time.
    default: "4"
  assets-dir:
    description: The parent folder for assets, relative to the repository's root. By default SLIPWAY_ASSETS_DIR, else `assets` beside each spec.
  hash-key:
    description: A secret key. With it, sensitive values are stored as HMACs, and one that changes after the approval stops the apply.
  notify-url:
    description: A webhook's URL, from a secret. It gets a JSON POST, as Slack takes it, when a cluster fails, is blocked or drifts, and for an emergency.
  results-dir:
    description: In a fleet, the folder for the files that the jobs pass to each other. By default `slipway-results` in the runner's temporary folder.
  route-digest:
    description: In modes `run` and `report`, the route job's output of this name.
  resume:
    description: In mode `route`, the output of this name from the run before.
  deadline:
    description: Start no step after this long, such as `5h`. The next run does the remaining work.

outputs:
  result:
    description: The worst result of any cluster. One of failed, blocked, postponed, applied, changes and no-changes.
  clusters:
    description: The clusters that were planned or applied, as a JSON array of names.
  has-changes:
    description: "`true` when a plan of this run had changes."
  assets-commit:
    description: The last commit of assets that this run made, if any.
  report:
    description: The path of a JSON file with each cluster's result, changes, counts, error and thread.
  phase:
    description: From mode `route`, what the jobs of the matrix do. `plan`, `apply`, `resume` when only `report` is needed, or empty when no job is.
  matrix:
    description: From mode `route`, the plans or the first wave of applies, as a JSON array of `{cluster, phase, environment, artifact}`.
  matrix-2:
    description: The second wave of applies.
  matrix-3:
    description: The third wave of applies.
  route-digest:
    description: From mode `route`, the digest with which the other jobs verify its result.
  resume:
    description: From mode `report`, the input with which to start the workflow again. Empty when nothing is left.

runs:
  using: node24
  main: dist/action.js
  post: dist/post.js
  post-if: always() && env.SLIPWAY_POST_STEP != 'skip'
