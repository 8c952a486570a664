#!/bin/sh
# Writes cluster.yaml to the store. The arguments go to `kops replace`.
#
# kOps stamps a cluster that it creates with the time, and one whose spec differs with a generation. Both end up in a file
# that `kops update` compares, and the next `replace` drops them, so a plan after the apply would not be empty. The first
# pass may create, the second takes out the defaults that a creation adds, and the third finds no difference.
set -e
for _ in 1 2 3; do
  kops replace --force -f cluster.yaml "$@"
done
