apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata:
  name: example.k8s.local
spec:
  cloudProvider: aws
  # Without it, a plan would look for the cluster's keys in its own copy of the store.
  configBase: s3://example-kops-store/example.k8s.local
  kubernetesVersion: 1.33.4
  kubernetesApiAccess: [0.0.0.0/0]
  # Before kOps 1.36, the defaults allow every request.
  authorization:
    rbac: {}
  kubelet: { anonymousAuth: false }
  api:
    loadBalancer: { type: Public, class: Network }
  networkCIDR: 10.0.0.0/16
  # kOps fills this in only when it creates a cluster, and refuses to replace one that lacks it.
  nonMasqueradeCIDR: 100.64.0.0/10
  networking:
    calico: {}
  subnets:
    - { name: public, type: Public, zone: eu-west-1a, cidr: 10.0.0.0/20 }
  topology:
    dns: { type: None }
  etcdClusters:
    - name: main
      etcdMembers: [{ name: a, instanceGroup: control-plane }]
    - name: events
      etcdMembers: [{ name: a, instanceGroup: control-plane }]
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: control-plane
  labels: { kops.k8s.io/cluster: example.k8s.local }
spec: { role: Master, machineType: t3.medium, minSize: 1, maxSize: 1, subnets: [public] }
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: apps
  labels: { kops.k8s.io/cluster: example.k8s.local }
spec: { role: Node, machineType: m7i.large, minSize: 2, maxSize: 2, subnets: [public] }
