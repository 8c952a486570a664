name: Slipway
on:
  pull_request:
  pull_request_review:
  issue_comment:
  merge_group:
  push: { branches: [main] }
  schedule: [{ cron: "17 6 * * *" }]
  workflow_dispatch:
permissions: {}
jobs:
  slipway:
    runs-on: ubuntu-latest
    permissions: { contents: write, pull-requests: write, issues: write, statuses: write, actions: read }
    steps:
      # Log in to your cloud here. For OIDC, add `id-token: write` to the permissions.
      - uses: OWNER/slipway@v1
