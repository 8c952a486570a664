# A simulated network that the clusters in ../live share. It needs no cloud account and no provider.
name: network
stages:
  - name: infra
    terraform:
      vars: { cidr: 10.0.0.0/16 }
