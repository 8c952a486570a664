# A template: each pull request that comments /preview gets a Kubernetes control plane of its own, with a chart on it.
name: try
preview: { ttl: 8h }
kubeconfig: { output: infra.kubeconfig }
retry: { timeout: 3m, backoff: 2s }
stages:
  - name: infra
    terraform:
      dir: infra
      roles: { cluster: [module.cluster.terraform_data.control_plane] }
  - name: tenancy
    helm: { chart: ../laptop/chart, namespace: tenancy, values: [values.yaml] }
