# For a public repository, in which 60 days with no activity disable every workflow that holds a `schedule`.
# Take `schedule` out of slipway.yml and add this file, so that pull requests are still planned after that.
name: Slipway's schedule
on:
  schedule: [{ cron: "17 6 * * *" }]
permissions: {}
jobs:
  start:
    runs-on: ubuntu-latest
    # To start a workflow, gh also reads which branch is the default.
    permissions: { actions: write, contents: read }
    steps:
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_ENTERPRISE_TOKEN: ${{ github.token }}
        run: gh workflow run slipway.yml --repo "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
