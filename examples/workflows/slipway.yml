name: Slipway
on:
  pull_request: { types: [opened, synchronize, reopened, edited, closed] }
  pull_request_review:
  issue_comment:
  merge_group:
  push: { branches: [main] }
  # In a public repository, give the schedule a workflow of its own: 60 idle days disable the one that holds it.
  schedule: [{ cron: "17 6 * * *" }]
  workflow_dispatch:
permissions: {}
jobs:
  slipway:
    # No job for a new title, for a bot's comment, or for one that neither holds a command nor is the plan.
    if: >-
      github.event_name != 'issue_comment' && (github.event.action != 'edited' || github.event.changes.base)
      || github.event.comment && github.event.sender.type != 'Bot' && (
        startsWith(github.event.comment.body, '/') || contains(toJSON(github.event.comment.body), '\n/')
        || startsWith(github.event.comment.body, ' /') || contains(toJSON(github.event.comment.body), '\n /')
        || contains(format('{0} {1}', github.event.comment.body, github.event.changes.body.from), '<!-- slipway:plan'))
    runs-on: ubuntu-latest
    permissions: { contents: write, pull-requests: write, issues: write, statuses: write, actions: read }
    env:
      # No engine runs for a review, a merge queue, a fork's own run or Dependabot's.
      NEEDS_CLOUD: >-
        ${{ github.event_name != 'pull_request_review' && github.event_name != 'merge_group'
        && github.event.sender.login != 'dependabot[bot]'
        && (github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository) }}
    steps:
      # Log in to your cloud here, with `if: env.NEEDS_CLOUD == 'true'`. For OIDC, add `id-token: write` above.
      - uses: OWNER/slipway@v1
