apiVersion: v1
kind: Namespace
metadata: { name: capi-system }
---
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: CoreProvider
metadata: { name: cluster-api, namespace: capi-system }
spec: { version: v1.11.1 }
---
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: BootstrapProvider
metadata: { name: kubeadm, namespace: capi-system }
spec: { version: v1.11.1 }
---
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: ControlPlaneProvider
metadata: { name: kubeadm, namespace: capi-system }
spec: { version: v1.11.1 }
---
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: InfrastructureProvider
metadata: { name: docker, namespace: capi-system }
spec: { version: v1.11.1 }
---
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: AddonProvider
metadata: { name: helm, namespace: capi-system }
spec: { version: v0.4.1 }
