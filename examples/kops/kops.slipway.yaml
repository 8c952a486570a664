name: kops
retry: { timeout: 1h, maxTimeout: 4h }
stages:
  - name: cluster
    terraform:
      backendConfig: { bucket: example-terraform-state, key: clusters/kops.tfstate }
      vars:
        name: example.k8s.local
        store: s3://example-kops-store
        zone: eu-west-1a
        kubernetes_version: 1.33.4
        node_groups:
          apps: { machine_type: m7i.large, size: 2 }
