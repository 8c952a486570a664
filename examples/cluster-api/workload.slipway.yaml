name: workload
after: [management]
# Its objects live in the management cluster.
kubeconfig: { env: MANAGEMENT_KUBECONFIG }
retry: { timeout: 30m }
stages:
  - name: cluster
    manifests: { path: workload }
