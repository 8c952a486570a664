name: dev
extends: base.yaml
