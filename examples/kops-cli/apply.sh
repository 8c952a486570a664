#!/bin/sh
set -e
if [ "$SLIPWAY_STATE" = absent ]; then
  exec kops delete cluster --name "$KOPS_CLUSTER_NAME" --yes
fi

./store.sh
# Control plane first, then the nodes, then pruning. The cluster can pass validation only after all three.
kops reconcile cluster --yes
kops export kubeconfig --admin
kops validate cluster --wait "${SLIPWAY_TIMEOUT}s"
