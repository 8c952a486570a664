apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: workload
  namespace: default
  labels: { cni: cilium }
spec:
  clusterNetwork:
    pods: { cidrBlocks: [192.168.0.0/16] }
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerCluster, name: workload }
  controlPlaneRef: { apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: workload }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DockerCluster
metadata: { name: workload, namespace: default }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DockerMachineTemplate
metadata: { name: workload, namespace: default }
spec:
  template: { spec: {} }
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: { name: workload, namespace: default }
spec:
  version: v1.33.1
  replicas: 1
  machineTemplate:
    spec:
      infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerMachineTemplate, name: workload }
  kubeadmConfigSpec:
    clusterConfiguration:
      apiServer: { certSANs: [localhost, 127.0.0.1] }
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: { name: workload, namespace: default }
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration: { criSocket: unix:///var/run/containerd/containerd.sock }
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: { name: workload-apps, namespace: default }
spec:
  clusterName: workload
  replicas: 2
  selector:
    matchLabels: { pool: apps }
  template:
    metadata:
      labels: { pool: apps }
    spec:
      clusterName: workload
      version: v1.33.1
      bootstrap:
        configRef: { apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: workload }
      infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerMachineTemplate, name: workload }
---
# No node is ready without a network plugin, so it comes in the same stage.
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: HelmChartProxy
metadata: { name: cilium, namespace: default }
spec:
  clusterSelector:
    matchLabels: { cni: cilium }
  repoURL: https://helm.cilium.io
  chartName: cilium
  version: 1.18.1
  namespace: kube-system
