name: prod
extends: base.yaml
after: [dev]
