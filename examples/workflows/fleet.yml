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
    inputs:
      resume: { description: Leave this empty. The workflow sets it when it starts itself again. }
permissions: {}
jobs:
  # Runs commands, and decides what to plan or apply. It runs none of the repository's code.
  route:
    # No job for a new title, for a bot's comment, or for one that neither holds a command nor is the plan.
    if: >-
      github.event_name != 'issue_comment' && (github.event.action != 'edited' || github.event.changes.base)
      || github.event.comment && github.event.sender.type != 'Bot' && (
        startsWith(github.event.comment.body, '/') || contains(toJSON(github.event.comment.body), '\n/')
        || startsWith(github.event.comment.body, ' /') || contains(toJSON(github.event.comment.body), '\n /')
        || contains(format('{0} {1}', github.event.comment.body, github.event.changes.body.from), '<!-- slipway:plan'))
    runs-on: ubuntu-latest
    permissions: { contents: write, pull-requests: write, issues: write, statuses: write, actions: read }
    outputs:
      phase: ${{ steps.slipway.outputs.phase }}
      matrix: ${{ steps.slipway.outputs.matrix }}
      matrix-2: ${{ steps.slipway.outputs.matrix-2 }}
      matrix-3: ${{ steps.slipway.outputs.matrix-3 }}
      route-digest: ${{ steps.slipway.outputs.route-digest }}
    steps:
      - id: slipway
        uses: OWNER/slipway@v1
        with:
          mode: route
          # Optional: the secret may be left unset. The plan and wave jobs must have it too.
          # This job needs no environment to guard it, because it runs none of the repository's code.
          hash-key: ${{ secrets.SLIPWAY_HASH_KEY }} # zizmor: ignore[secrets-outside-env]
          resume: ${{ github.event.inputs.resume }}
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() && steps.slipway.outputs.phase }}
        with:
          name: slipway-route
          path: ${{ runner.temp }}/slipway-results/slipway-route
          overwrite: true

  # Runs code that nobody has approved yet, so its token is read-only.
  plan:
    name: plan ${{ matrix.cluster }}
    needs: route
    if: ${{ !cancelled() && needs.route.outputs.phase == 'plan' }}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.route.outputs.matrix || '[]') }}
    runs-on: ubuntu-latest
    environment: ${{ matrix.environment }}
    permissions: { contents: read, id-token: write }
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: slipway-route
          path: ${{ runner.temp }}/slipway-results/slipway-route
      # Log in to your cloud here, with a read-only role.
      - uses: OWNER/slipway@v1
        with:
          mode: run
          hash-key: ${{ secrets.SLIPWAY_HASH_KEY }}
          clusters: ${{ matrix.cluster }}
          route-digest: ${{ needs.route.outputs.route-digest }}
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: always()
        with:
          name: ${{ matrix.artifact }}
          path: ${{ runner.temp }}/slipway-results/${{ matrix.artifact }}
          overwrite: true

  # One job for each wave of `after`. A cluster whose predecessor failed is not applied.
  wave-1:
    name: apply ${{ matrix.cluster }}
    needs: route
    if: ${{ !cancelled() && needs.route.outputs.phase == 'apply' }}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.route.outputs.matrix || '[]') }}
    runs-on: ubuntu-latest
    environment: ${{ matrix.environment }}
    permissions:
      { contents: write, pull-requests: write, issues: write, statuses: write, actions: read, id-token: write }
    steps: &apply
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: slipway-route
          path: ${{ runner.temp }}/slipway-results/slipway-route
      # Log in to your cloud here. The later waves use these steps too.
      - uses: OWNER/slipway@v1
        with:
          mode: run
          hash-key: ${{ secrets.SLIPWAY_HASH_KEY }}
          clusters: ${{ matrix.cluster }}
          route-digest: ${{ needs.route.outputs.route-digest }}
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: always()
        with:
          name: ${{ matrix.artifact }}
          path: ${{ runner.temp }}/slipway-results/${{ matrix.artifact }}
          overwrite: true

  wave-2:
    name: apply ${{ matrix.cluster }}
    needs: [route, wave-1]
    if: ${{ !cancelled() && needs.route.outputs.phase == 'apply' && needs.route.outputs.matrix-2 != '[]' }}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.route.outputs.matrix-2 || '[]') }}
    runs-on: ubuntu-latest
    environment: ${{ matrix.environment }}
    permissions:
      { contents: write, pull-requests: write, issues: write, statuses: write, actions: read, id-token: write }
    steps: *apply

  wave-3:
    name: apply ${{ matrix.cluster }}
    needs: [route, wave-2]
    if: ${{ !cancelled() && needs.route.outputs.phase == 'apply' && needs.route.outputs.matrix-3 != '[]' }}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.route.outputs.matrix-3 || '[]') }}
    runs-on: ubuntu-latest
    environment: ${{ matrix.environment }}
    permissions:
      { contents: write, pull-requests: write, issues: write, statuses: write, actions: read, id-token: write }
    steps: *apply

  # Records the results and writes the one comment, even when other jobs failed.
  report:
    needs: [route, plan, wave-1, wave-2, wave-3]
    if: ${{ always() && needs.route.outputs.phase }}
    runs-on: ubuntu-latest
    permissions: { contents: write, pull-requests: write, issues: write, statuses: write, actions: write }
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: slipway-*
          path: ${{ runner.temp }}/slipway-results
      - name: Fail if an output of the route job was dropped
        if: >-
          !(needs.route.outputs.matrix && needs.route.outputs.matrix-2 && needs.route.outputs.matrix-3
          && needs.route.outputs.route-digest)
        run: |
          echo "::error::GitHub dropped an output of the route job, because it holds the text of a secret." \
            "Each line of a secret counts, even a lone brace. Keep such secrets out of that job and the workflow's env."
          exit 1
      - id: slipway
        uses: OWNER/slipway@v1
        if: always()
        with:
          mode: report
          route-digest: ${{ needs.route.outputs.route-digest }}
      - name: Start another run for what is left
        if: ${{ !cancelled() && steps.slipway.outputs.resume }}
        env:
          GH_TOKEN: ${{ github.token }}
          GH_ENTERPRISE_TOKEN: ${{ github.token }}
          RESUME: ${{ steps.slipway.outputs.resume }}
        run: |
          file="${GITHUB_WORKFLOW_REF%%@*}"
          gh workflow run "${file##*/}" --repo "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --raw-field "resume=$RESUME"
