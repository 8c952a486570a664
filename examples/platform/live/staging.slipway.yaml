name: staging
extends: base.yaml
