#!/bin/sh
# Simulates a step that runs before the API server is up: it fails once for each new control plane.
tried="${TMPDIR:-/tmp}/slipway-example-$CLUSTER"
if [ ! -e "$tried" ]; then
  touch "$tried"
  echo "dial tcp 127.0.0.1:6443: connect: connection refused" >&2
  exit 1
fi
rm "$tried"
echo "Installed the network plugin, with $TIMEOUT to do it in."
