name: prod
extends: base.yaml
after: [staging]
stages:
  - { name: infra, terraform: { vars: { workers: 3 } } }
