name: management
kubeconfig: { env: MANAGEMENT_KUBECONFIG }
stages:
  - name: cert-manager
    helm:
      chart: cert-manager
      repo: https://charts.jetstack.io
      version: latest
      namespace: cert-manager
      values: [cert-manager.values.yaml]
  - name: operator
    helm:
      chart: cluster-api-operator
      repo: https://kubernetes-sigs.github.io/cluster-api-operator
      version: latest
      namespace: capi-operator-system
  - name: providers
    manifests: { path: providers }
