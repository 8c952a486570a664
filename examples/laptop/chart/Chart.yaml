apiVersion: v2
name: tenancy
description: What an operator's chart would install, but for the pods, since this cluster has no nodes.
version: 0.1.0
