# A simulated cluster that needs no cloud account and no provider.
name: local
retry: { attempts: 3, timeout: 1m, extend: 2, backoff: 500ms }
stages:
  - name: infra
    terraform:
      vars: { kubernetes_version: 1.30, workers: 2 }
