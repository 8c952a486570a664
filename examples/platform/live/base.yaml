# What dev, staging and prod have in common. A new environment is a copy of dev.slipway.yaml with another name.
stages:
  - name: infra
    terraform:
      dir: ../cluster
      workspace: "{cluster}"
      vars: { workers: 1 }
      varsFrom:
        vpc_id: network/infra.vpc_id
        cidr: network/infra.cidr
