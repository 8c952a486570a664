#!/bin/sh
# Runs etcd, kube-apiserver and kube-controller-manager on 127.0.0.1, from the keys in DATA_DIR.
# Terraform calls `create` and `destroy`. `stop` and `start` are for you, and keep the cluster's data.
set -eu
cd "${DATA_DIR:-$HOME/.local/state/slipway-laptop}"
dir=$(pwd -P)

# A pid may have been reused by another program, so its arguments must name this folder too.
running() {
  [ -f "$1.pid" ] || return 1
  pid=$(cat "$1.pid")
  if [ -d /proc/self ]; then
    grep -qsF "$dir/" "/proc/$pid/cmdline"
  else
    ps -ww -o args= -p "$pid" | grep -qF "$dir/"
  fi
}

launch() {
  running "$1" && return
  # A GitHub runner ends every process that carries its tracking ID when the job is over.
  env -u RUNNER_TRACKING_ID nohup "$@" </dev/null >"$1.log" 2>&1 &
  echo $! >"$1.pid"
}

fail() {
  echo "$1" >&2
  stop
  exit 1
}

await_api() {
  deadline=$(($(date +%s) + ${SLIPWAY_TIMEOUT:-180}))
  until kubectl --kubeconfig kubeconfig --cache-dir cache --request-timeout 5s get --raw /readyz >/dev/null 2>&1; do
    sleep 1
    for program in etcd kube-apiserver; do
      running $program || fail "$program has exited: $(tail -n 5 $program.log)"
    done
    [ "$(date +%s)" -lt "$deadline" ] || fail "Timed out waiting for the API server. See $dir/kube-apiserver.log."
  done
}

start() {
  for program in etcd kube-apiserver kube-controller-manager kubectl; do
    command -v $program >/dev/null || fail "$program is not on PATH. This example's README says how to install it."
  done
  read -r api_port etcd_port peer_port <ports
  etcd=https://127.0.0.1:$etcd_port peer=https://127.0.0.1:$peer_port

  launch etcd --data-dir "$dir/etcd" --listen-client-urls "$etcd" --advertise-client-urls "$etcd" \
    --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer" \
    --cert-file server.crt --key-file server.key --trusted-ca-file ca.crt --client-cert-auth \
    --peer-cert-file server.crt --peer-key-file server.key --peer-trusted-ca-file ca.crt --peer-client-cert-auth
  launch kube-apiserver --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$api_port" \
    --etcd-servers "$etcd" --etcd-cafile ca.crt --etcd-certfile server.crt --etcd-keyfile server.key \
    --tls-cert-file server.crt --tls-private-key-file server.key --client-ca-file "$dir/ca.crt" \
    --authorization-mode RBAC --endpoint-reconciler-type none --service-cluster-ip-range 10.96.0.0/16 \
    --service-account-issuer "https://127.0.0.1:$api_port" \
    --service-account-key-file service-account.key --service-account-signing-key-file service-account.key
  await_api
  launch kube-controller-manager --kubeconfig "$dir/kubeconfig" --secure-port 0 --leader-elect=false \
    --root-ca-file ca.crt --service-account-private-key-file service-account.key
  echo "The API server answers at https://127.0.0.1:$api_port"
}

stop() {
  for program in kube-controller-manager kube-apiserver etcd; do
    waited=0
    if running $program; then kill "$pid" || true; fi
    while running $program; do
      if [ $waited -ge 50 ]; then kill -9 "$pid" || true; fi
      sleep 0.2
      waited=$((waited + 1))
    done
    rm -f $program.pid
  done
}

case ${1:-} in
create)
  echo "$API_PORT $ETCD_PORT $ETCD_PEER_PORT" >ports
  start
  ;;
destroy)
  stop
  rm -rf etcd cache ports etcd.log kube-apiserver.log kube-controller-manager.log
  ;;
start | stop) "$1" ;;
*)
  echo "Usage: control-plane.sh start|stop" >&2
  exit 64
  ;;
esac
