#!/bin/sh
# Exits with 0 when the cluster matches cluster.yaml, with 2 when it does not, and with 1 when it cannot tell.
work=$(mktemp -d) || exit 1
trap 'rm -rf "$work"' EXIT

# Logs have timestamps, which would make every plan differ from the approved one.
quietly() { "$@" 2>"$work/log" || { cat "$work/log" >&2; exit 1; }; }

# kOps plans from its store, and `replace` writes there at once. So the plan works on a copy.
copy="$work/store/$KOPS_CLUSTER_NAME"
mkdir -p "$copy"
quietly aws s3 sync --quiet --exclude '*backups/*' "$KOPS_STATE_STORE/$KOPS_CLUSTER_NAME" "$copy"

if [ "$SLIPWAY_STATE" = absent ]; then
  [ -e "$copy/config" ] || exit 0
  echo "Delete the cluster $KOPS_CLUSTER_NAME, with its cloud resources and its store."
  exit 2
fi

quietly ./store.sh --state "file://$work/store" >/dev/null
quietly kops update cluster --state "file://$work/store" >"$work/update"
if ! grep -q 'No changes need to be applied' "$work/update"; then
  cat "$work/update"
  exit 2
fi

# An interrupted rollout leaves the cloud resources up to date, but the machines still to be replaced.
quietly kops export kubeconfig --admin >/dev/null
quietly kops rolling-update cluster >"$work/roll"
grep -q 'No rolling-update required' "$work/roll" && exit 0
cat "$work/roll"
exit 2
