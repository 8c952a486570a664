#!/bin/sh
set -e
if [ "$SLIPWAY_STATE" = absent ]; then
  exec kops delete cluster --name "$KOPS_CLUSTER_NAME" --yes
fi

kops replace --force -f cluster.yaml
# Control plane first, then the nodes, then what is to be pruned. Only after all of that can the whole cluster be valid.
kops reconcile cluster --yes
kops export kubeconfig --admin
kops validate cluster --wait "${SLIPWAY_TIMEOUT}s"
