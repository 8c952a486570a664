# Publishing the release vX.Y.Z moves the tag vX, which workflows name, to it.
name: Release
on:
  release: { types: [released] }
permissions: {}
concurrency: { group: release }
jobs:
  move-tag:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions: { contents: write }
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: { persist-credentials: false, fetch-depth: 0 }
      - name: Move the major tag
        env:
          TAG: ${{ github.event.release.tag_name }}
          GH_TOKEN: ${{ github.token }}
        run: |
          npm ci --ignore-scripts
          gh auth setup-git
          node scripts/release.js "$TAG"
