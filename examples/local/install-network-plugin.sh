#!/bin/sh
# Stands in for a step that meets an API server which is not up yet: it fails once for each new control plane.
tried="${TMPDIR:-/tmp}/slipway-example-$CLUSTER"
if [ ! -e "$tried" ]; then
  touch "$tried"
  echo "dial tcp 127.0.0.1:6443: connect: connection refused" >&2
  exit 1
fi
rm "$tried"
echo "Installed the network plugin, with $TIMEOUT to do it in."
