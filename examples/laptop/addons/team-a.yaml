apiVersion: v1
kind: Namespace
metadata:
  name: team-a
---
# Its kind comes from the chart of the stage before.
apiVersion: example.com/v1
kind: Tenant
metadata:
  name: team-a
  namespace: team-a
spec:
  owner: team-a@example.com
