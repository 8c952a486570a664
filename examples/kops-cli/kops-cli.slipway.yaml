name: kops-cli
env:
  KOPS_CLUSTER_NAME: example.k8s.local
  KOPS_STATE_STORE: s3://example-kops-store
retry: { timeout: 1h, maxTimeout: 4h }
stages:
  - name: cluster
    script: { plan: ./plan.sh, apply: ./apply.sh }
