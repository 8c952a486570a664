name: eks
retry: { timeout: 40m }
stages:
  - name: infra
    terraform:
      backendConfig: { bucket: example-terraform-state, key: clusters/eks.tfstate }
      vars:
        name: eks
        cidr: 10.0.0.0/16
        kubernetes_version: 1.33
        node_groups:
          apps: { instance_type: m7i.large, size: 2 }
          system: { instance_type: t3.medium, size: 2 }
