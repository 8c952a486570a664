# A real Kubernetes control plane on 127.0.0.1, with a chart and manifests on top. It needs no cloud.
name: laptop
kubeconfig: { output: infra.kubeconfig }
retry: { timeout: 3m, backoff: 2s }
stages:
  - name: infra
    terraform:
      dir: infra
      roles: { cluster: [terraform_data.control_plane] }
  - name: tenancy
    helm: { chart: chart, namespace: tenancy, values: [values.yaml] }
  - name: addons
    manifests: { path: addons }
assets:
  # Put your own public key here (age-keygen prints it), and the kubeconfig is kept too, encrypted.
  encryptTo: []
