# Error lines from public trackers, with the thread that each came from. "..." marks an omission.
# The labels are model-labelled, from what the thread says. docs/retries.md has the method and the scores.
#   missed: first   was classed wrong when its sample was scored, and is right now
#   missed: still   is classed wrong today: the text does not tell

- sample: 1
  label: transient
  source: https://github.com/hashicorp/terraform-provider-aws/issues/2012
  text: "InvalidParameterValue: Value (ConsulServer) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name"

- sample: 1
  label: transient
  source: https://github.com/hashicorp/terraform-provider-aws/issues/44853
  text: "waiting for EKS Node Group (...) create: unexpected state 'CREATE_FAILED', wanted target 'ACTIVE'. last error: : IamThrottling: Amazon EKS was unable to create an IAM Instance Profile in your account."
  missed: first

- sample: 1
  label: transient
  source: https://github.com/hashicorp/terraform-provider-google/issues/10859
  text: 'NodePool tf-test-nodepool-f7zoqneir4 was created in the error state "ERROR"'
  missed: still

- sample: 1
  label: transient
  source: https://github.com/Azure/AKS/issues/4522
  text: 'Set virtual network ownership failed. ... Status=400 Code="VirtualNetworkNotInSucceededState" Message="Virtual network ... is in Updating state. It needs to be in Succeeded state in order to set resource ownership."'

- sample: 1
  label: transient
  source: https://github.com/openshift/assisted-test-infra/pull/1213
  text: 'Failed to request discovery document: Get "https://registry.terraform.io/.well-known/terraform.json": dial tcp: lookup registry.terraform.io on 127.0.0.1:53: read udp 127.0.0.1:53546->127.0.0.1:53: i/o timeout'

- sample: 1
  label: transient
  source: https://github.com/scality/metalk8s/issues/1838
  text: 'Error installing provider "openstack": unexpected EOF.'

- sample: 1
  label: transient
  source: https://github.com/mysticaltech/terraform-hcloud-kube-hetzner/issues/535
  text: 'remote-exec provisioner error: error executing "/tmp/terraform_1335984070.sh": Process exited with status 8'
  missed: still

- sample: 1
  label: transient
  source: https://github.com/hashicorp/terraform/issues/481
  text: "Error waiting for droplet (2928781) to become ready: couldn't find resource"
  missed: first

- sample: 1
  label: transient
  source: https://github.com/hashicorp/terraform/issues/4455
  text: "Error retrieving droplet: Get https://api.digitalocean.com/v2/droplets/<id>: net/http: TLS handshake timeout"

- sample: 1
  label: transient
  source: https://github.com/coreos/coreos-kubernetes/issues/447
  text: '"message":"The  operation against  could not be completed at this time, please try again.","reason":"ServerTimeout","details":{},"code":500'

- sample: 1
  label: transient
  source: https://github.com/hammerlab/coclobas/issues/62
  text: "The connection to the server 104.196.31.136 was refused - did you specify the right host or port?"

- sample: 1
  label: transient
  source: https://github.com/hashicorp/terraform-provider-helm/issues/25
  text: "helm_chart.prometheus: release not found"
  missed: still

- sample: 1
  label: transient
  source: https://github.com/hashicorp/terraform-provider-helm/issues/318
  text: "rpc error: code = Unavailable desc = transport is closing"

- sample: 1
  label: transient
  source: https://github.com/kubernetes/kubernetes/issues/20878
  text: "ERROR: (gcloud.compute.instance-templates.create) Some requests did not succeed: - Backend Error"
  missed: first

- sample: 1
  label: permanent
  source: https://github.com/opea-project/GenAIInfra/pull/999
  text: 'Post "https://....eks.amazonaws.com/apis/storage.k8s.io/v1/storageclasses": dial tcp: lookup ....eks.amazonaws.com on 10.0.0.2:53: no such host'
  missed: still

- sample: 1
  label: permanent
  source: https://github.com/hashicorp/consul-k8s/pull/5146
  text: 'Unsupported argument: An argument named "vpc" is not expected here.'

- sample: 1
  label: permanent
  source: https://github.com/GoogleCloudPlatform/ai-on-gke/issues/820
  text: "googleapi: Error 400: Setting node_pool_defaults.node_config_defaults.node_kubelet_config is not allowed on GKE Autopilot clusters."

- sample: 1
  label: permanent
  source: https://github.com/hashicorp/terraform-provider-google/issues/2960
  text: "Error waiting for creating GKE cluster: All cluster resources were brought up, but the cluster API is reporting that: only 0 nodes out of 3 have registered; cluster may be unhealthy."

- sample: 1
  label: permanent
  source: https://github.com/hashicorp/terraform-provider-azurerm/issues/1421
  text: 'containerservice.ManagedClustersClient#CreateOrUpdate: Failure sending request: StatusCode=400 -- Original Error: Code="" Message=""'

- sample: 1
  label: permanent
  source: https://github.com/Azure-Terraform/terraform-azurerm-kubernetes/issues/26
  text: 'StatusCode=400 -- Original Error: Code="PreconditionFailed" Message="Provisioning of resource(s) for container service ... failed. ... "code":"RequestDisallowedByPolicy","message":"Resource ''aks-vnet-13849498'' was disallowed by policy.'

- sample: 1
  label: permanent
  source: https://github.com/helm/helm/issues/3032
  text: "No requirements found in .../storage/postgresql-postgis/charts."

- sample: 1
  label: permanent
  source: https://github.com/helm/helm/issues/563
  text: "cannot expand configuration:No repository for url gs://kubernetes-charts-testing/redis-2.tgz"

- sample: 1
  label: permanent
  source: https://github.com/fedekau/terraform-with-circleci-example/issues/14
  text: "Error loading state: BucketRegionError: incorrect region, the bucket is not in 'us-west-1' region status code: 301"

- sample: 1
  label: permanent
  source: https://github.com/hashicorp/terraform/issues/19914
  text: 'Error inspecting states in the "s3" backend: NoSuchBucket: The specified bucket does not exist status code: 404 ... Please resolve the above error and try again.'

- sample: 1
  label: permanent
  source: https://github.com/rancher/docs/pull/2779
  text: "Error creating droplet: POST https://api.digitalocean.com/v2/droplets: 422 You specified an invalid size for Droplet creation."

- sample: 1
  label: permanent
  source: https://github.com/digitalocean/terraform-provider-digitalocean/issues/827
  text: 'Error creating Kubernetes cluster: POST https://api.digitalocean.com/v2/kubernetes/clusters: 422 (request "...") validation error: worker_node_pool_specs[0].invalid droplet size'

- sample: 1
  label: permanent
  source: https://github.com/OpenNebula/terraform-provider-opennebula/issues/224
  text: 'Error waiting for virtual machine (13) to be in state RUNNING: GOCA client error [REQUEST_HTTP]: http make request: Post "http://192.168.1.85:2633/RPC2": dial tcp 192.168.1.85:2633: i/o timeout'
  missed: still

- sample: 1
  label: permanent
  source: https://github.com/OpenNebula/terraform-provider-opennebula/issues/31
  text: "resource not found"

- sample: 1
  label: permanent
  source: https://github.com/siderolabs/talos/issues/12210
  text: "rpc error: code = InvalidArgument desc = recovered: expected a mapping node"

- sample: 1
  label: permanent
  source: https://github.com/siderolabs/talos/issues/12577
  text: "decode error: yaml: line 7: found character that cannot start any token"

- sample: 2
  label: transient
  source: https://github.com/hashicorp/terraform/issues/6759
  text: "Error waiting for internet gateway (igw-49e89f2d) to attach: timeout while waiting for state to become '[available]'"

- sample: 2
  label: transient
  source: https://github.com/hashicorp/terraform-provider-aws/issues/21978
  text: "error updating Security Group (sg-0a73d418ae947fe09): couldn't find resource"

- sample: 2
  label: transient
  source: https://github.com/hashicorp/terraform-provider-google/issues/22
  text: 'Error reading SQL User "mgmt_user" in instance "master-instance": googleapi: Error 503: Service temporarily unavailable. This is most likely a transient error. Please retry., transientError'

- sample: 2
  label: transient
  source: https://github.com/hashicorp/terraform-provider-google/issues/27922
  text: "Error waiting for Create Instance"
  missed: first

- sample: 2
  label: transient
  source: https://github.com/hashicorp/terraform-provider-azurerm/issues/815
  text: 'Failure sending request: StatusCode=200 -- Original Error: Long running operation terminated with status ''Failed'': Code="InternalServerError" Message="An error occurred."'

- sample: 2
  label: transient
  source: https://github.com/hitachienergy/epiphany/issues/1424
  text: 'Code="RetryableError" Message="A retryable error occurred."'

- sample: 2
  label: transient
  source: https://github.com/envoyproxy/gateway/issues/1268
  text: "INSTALLATION FAILED: failed pre-install: timed out waiting for the condition"

- sample: 2
  label: transient
  source: https://github.com/apache/camel-k/issues/5722
  text: 'INSTALLATION FAILED: 1 error occurred: * integrationplatforms.camel.apache.org "helm-ck" already exists'
  missed: still

- sample: 2
  label: transient
  source: https://github.com/hetznercloud/terraform-provider-hcloud/issues/268
  text: "add label selector target: load balancer is not attached to a network (load_balancer_not_attached_to_network)"
  missed: first

- sample: 2
  label: transient
  source: https://github.com/hashicorp/terraform-provider-aws/issues/15214
  text: "LoadBalancerNotFound: One or more load balancers not found"
  missed: first

- sample: 2
  label: transient
  source: https://github.com/gruntwork-io/terragrunt/issues/904
  text: "open .../.terragrunt-cache/.../outputs.tf: no such file or directory"
  missed: still

- sample: 2
  label: transient
  source: https://github.com/eksctl-io/eksctl/issues/4970
  text: 'AWS::EKS::Nodegroup/ManagedNodeGroup: CREATE_FAILED – "Resource handler returned message: "[Issue(Code=NodeCreationFailure, Message=Instances failed to join the kubernetes cluster, ...)]" (..., HandlerErrorCode: GeneralServiceException)"'
  missed: still

- sample: 2
  label: transient
  source: https://github.com/aws-quickstart/quickstart-amazon-eks/issues/135
  text: "Nodegroup EKSNodegroup-UbDwwj5vrs4j failed to stabilize: Internal Failure"
  missed: first

- sample: 2
  label: transient
  source: https://github.com/stackrox/stackrox/pull/14685
  text: 'Error from server (InternalError): an error on the server ("Internal Server Error: ...: the server is currently unable to handle the request") has prevented the request from succeeding (post persistentvolumeclaims)'

- sample: 2
  label: transient
  source: https://github.com/kubernetes/kubernetes/issues/93651
  text: 'Error from server (NotFound): resources.mygroup.example.com "myobj" not found'
  missed: still

- sample: 2
  label: permanent
  source: https://github.com/eksctl-io/eksctl/issues/1713
  text: "You must use a valid fully-formed launch template. The requested configuration is currently not supported. Please check the documentation for supported configurations. (Service: AmazonAutoScaling; Status Code: 400; Error Code: ValidationError; ...)"

- sample: 2
  label: permanent
  source: https://github.com/terraform-aws-modules/terraform-aws-eks/issues/1545
  text: "error creating EKS Node Group (...): InvalidRequestException: Cannot specify instance types in launch template and API request"

- sample: 2
  label: permanent
  source: https://github.com/2i2c-org/infrastructure/pull/489
  text: "Error waiting for creating GKE cluster: Not all instances running in IGM after 40.240072593s. Expected 1, running 0, transitioning 1. Current errors: [CONDITION_NOT_MET]: Instance '...' creation failed: Constraint constraints/compute.vmExternalIpAccess violated for project"

- sample: 2
  label: permanent
  source: https://github.com/terraform-google-modules/terraform-google-kubernetes-engine/issues/593
  text: "googleapi: Error 400: DefaultMaxPodsConstraint can only be used if IpAllocationPolicy.UseIpAliases is true., badRequest"

- sample: 2
  label: permanent
  source: https://github.com/kubernetes/kops/issues/3535
  text: 'error running tasks: deadline exceeded executing task Subnet/us-east-1a.#####.org. Example error: Subnet.CIDR: Invalid value: "172.17.32.0/19": field is immutable'

- sample: 2
  label: permanent
  source: https://github.com/crossplane-contrib/provider-upjet-azure/issues/654
  text: 'ManagedClustersClient#CreateOrUpdate: Failure sending request: StatusCode=0 -- Original Error: Code="PropertyChangeNotAllowed" Message="Changing property ''networkProfile.podCIDR'' from ''10.244.0.0/16'' to '''' is not allowed."'

- sample: 2
  label: permanent
  source: https://github.com/helm/charts/issues/2360
  text: 'UPGRADE FAILED: apiVersion "etcd.database.coreos.com/v1beta2" in etcd-operator/templates/cluster.yaml is not available'

- sample: 2
  label: permanent
  source: https://github.com/confluentinc/cp-helm-charts/issues/213
  text: 'UPGRADE FAILED: StatefulSet.apps "REDACTED-cp-kafka" is invalid: spec: Forbidden: updates to statefulset spec for fields other than ''replicas'', ''template'', and ''updateStrategy'' are forbidden.'

- sample: 2
  label: permanent
  source: https://github.com/kubernetes/kops/issues/5319
  text: 'cannot find DNS Zone "kubernetes.test01.xxxx.internal".  Please pre-create the zone and set up NS records so that it resolves.'

- sample: 2
  label: permanent
  source: https://github.com/eddycharly/terraform-provider-kops/issues/193
  text: "file already exists"

- sample: 2
  label: permanent
  source: https://github.com/ionos-cloud/terraform-provider-ionoscloud/issues/72
  text: 'error creating server: (422 Unprocessable Entity: { "httpStatus" : 422, ... "errorCode" : "100", "message" : "[(root).entities.volumes.items.[0].properties.sshKeys] An image template not found to use SSH keys."'

- sample: 2
  label: permanent
  source: https://github.com/GoogleCloudPlatform/flink-on-k8s-operator/issues/206
  text: 'The FlinkCluster "flinkjobcluster-sample" is invalid: metadata.managedFields.fieldsType: Invalid value: "": must be ''FieldsV1'''

- sample: 2
  label: permanent
  source: https://github.com/datainfrahq/druid-operator/issues/50
  text: 'Error from server (BadRequest): error when creating "examples/tiny-cluster.yaml": Druid in version "v1alpha1" cannot be handled as a Druid: strict decoding error: unknown field'

- sample: 2
  label: permanent
  source: https://github.com/opentofu/opentofu/pull/981
  text: "Failed to query available provider packages: Could not retrieve the list of available versions for provider hashicorp/invalid: provider registry registry.opentofu.org does not have a provider named registry.opentofu.org/hashicorp/invalid"

- sample: 2
  label: permanent
  source: https://github.com/opentofu/registry/issues/209
  text: 'Failed to retrieve a download URL for registry.opentofu.org/... from registry.opentofu.org: failed to get download URL for "...": 200 OK resp:{'

- sample: 3
  label: transient
  source: https://github.com/hashicorp/terraform/issues/15538
  text: "Failed to load backend: Error reading state: RequestError: send request failed caused by: Get https://<bucket>.s3.amazonaws.com/?prefix=env%3A%2F: dial tcp 52.216.160.59:443: getsockopt: connection timed out"

- sample: 3
  label: transient
  source: https://github.com/cilium/cilium-cli/issues/445
  text: "ERROR: (gcloud.compute.instances.create) Could not fetch resource: - The resource 'projects/***/regions/us-west2/subnetworks/default' is not ready"
  missed: first

- sample: 3
  label: transient
  source: https://github.com/kubernetes/test-infra/pull/7827
  text: "ERROR: (gcloud.container.clusters.delete) Some requests did not succeed: ... finished with error: Failed to delete cluster"
  missed: still

- sample: 3
  label: transient
  source: https://github.com/suse-edge/edge-image-builder/issues/368
  text: "unexpected status from HEAD request to https://registry.suse.com/v2/rancher/elemental-operator-crds-chart/manifests/1.4.2: 504 Gateway Timeout"

- sample: 3
  label: transient
  source: https://github.com/d3adb5/helm-unittest-action/pull/22
  text: "no cached repository for helm-manager-... found. (try 'helm repo update')"
  missed: first

- sample: 3
  label: transient
  source: https://github.com/devantler-tech/ksail/pull/5247
  text: "apply control-plane config ... authentication handshake failed: context deadline exceeded"

- sample: 3
  label: transient
  source: https://github.com/coreos/tectonic-installer/issues/1477
  text: "Upload failed: wait: remote command exited without exit status or exit signal"

- sample: 3
  label: transient
  source: https://github.com/stackrox/stackrox/pull/17181
  text: "unexpected error when reading response body. Please retry. Original error: local error: tls: bad record MAC"

- sample: 3
  label: transient
  source: https://github.com/coreos/tectonic-installer/issues/1012
  text: 'Status=400 Code="InUseNetworkSecurityGroupCannotBeDeleted" Message="Network security group ... cannot be deleted because it is in use by the following resources: ..."'

- sample: 3
  label: transient
  source: https://github.com/Esri/arcgis-gitops/issues/167
  text: "deleting Security Rule (...): performing Delete: unexpected status 400 (400 Bad Request) with error: NetworkSecurityGroupNotCompliantForAzureBastionSubnet: Network security group arcgis-enterprise-bastion does not have necessary rules for Azure Bastion Subnet AzureBastionSubnet."
  missed: still

- sample: 3
  label: transient
  source: https://github.com/Capgemini/Apollo/issues/24
  text: "dial tcp 52.16.231.211:22: i/o timeout"

- sample: 3
  label: transient
  source: https://github.com/PaloAltoNetworks/terraform-provider-panos/issues/255
  text: "Session timed out"

- sample: 3
  label: transient
  source: https://github.com/eksctl-io/eksctl/issues/2244
  text: 'AWS::EKS::Nodegroup/ManagedNodeGroup: CREATE_FAILED – "Cluster ''my-cluster'' is not in ACTIVE status (Service: AmazonEKS; Status Code: 400; Error Code: InvalidRequestException; ...)"'
  missed: first

- sample: 3
  label: transient
  source: https://github.com/hashicorp/terraform/issues/7198
  text: "Error creating launch configuration: ValidationError: You are not authorized to perform this operation."
  missed: still

- sample: 3
  label: transient
  source: https://github.com/hashicorp/terraform-provider-helm/issues/445
  text: '"helm_release.xxxxxx": Kubernetes cluster unreachable'
  missed: first

- sample: 3
  label: permanent
  source: https://github.com/Azure/terraform-azurerm-loadbalancer/issues/15
  text: '"frontend_ip_configuration.0.private_ip_address" is not a valid IP4 address: ""'

- sample: 3
  label: permanent
  source: https://github.com/Azure/terraform-azurerm-loadbalancer/issues/32
  text: 'StatusCode=400 -- Original Error: Code="PublicIPAndLBSkuDoNotMatch" Message="Standard sku load balancer ... cannot reference Basic sku publicIP ..."'

- sample: 3
  label: permanent
  source: https://github.com/eksctl-io/eksctl/issues/5652
  text: "operation error EKS: CreateFargateProfile, https response error StatusCode: 409, ... api error ResourceInUseException: A Fargate Profile already exists with this name in this cluster."

- sample: 3
  label: permanent
  source: https://github.com/eksctl-io/eksctl/issues/4110
  text: 'creating ChangeSet "updating-policy" for stack "eksctl-mycluster-addon-vpc-cni": AlreadyExistsException: ChangeSet updating-policy cannot be created due to a mismatch with existing attribute Tags'

- sample: 3
  label: permanent
  source: https://github.com/hashicorp/terraform/issues/4926
  text: "Error creating launch configuration: timeout while waiting for state to become '[success]'"
  missed: still

- sample: 3
  label: permanent
  source: https://github.com/hashicorp/terraform-provider-aws/issues/32815
  text: "creating Auto Scaling Launch Configuration (...): empty result"

- sample: 3
  label: permanent
  source: https://github.com/hashicorp/terraform-provider-google/issues/8387
  text: "error creating NodePool: googleapi: Error 400: Cannot use default machine type (e2-medium) with GPUs; choose a different machine type., badRequest"

- sample: 3
  label: permanent
  source: https://github.com/rancher/harvester-cloud/issues/249
  text: "Error creating instance: googleapi: Error 400: hyperdisk-balanced disk type cannot be used by n2-standard-16 machine type., badRequest"

- sample: 3
  label: permanent
  source: https://github.com/dotnet/core/issues/7509
  text: "(BadRequest) The VM size of AgentPoolProfile:nodepool1 is not allowed in your subscription in location 'westus'."

- sample: 3
  label: permanent
  source: https://github.com/hashicorp/terraform-provider-helm/issues/647
  text: 'template: jupyterhub/templates/hub/secret.yaml:12:52: executing "jupyterhub/templates/hub/secret.yaml" at <$values.custom>: wrong type for value; expected map[string]interface {}; got interface {}'

- sample: 3
  label: permanent
  source: https://github.com/siderolabs/talos/issues/7749
  text: 'error applying new configuration: rpc error: code = InvalidArgument desc = configuration validation failed: 1 error occurred: * specified install disk does not exist: "/dev/sda'

- sample: 3
  label: permanent
  source: https://github.com/siderolabs/talos/issues/10883
  text: "rpc error: code = Unknown desc = resource MachineConfigs.config.talos.dev(config/v1alpha1@undefined) doesn't exist"

- sample: 3
  label: permanent
  source: https://github.com/testflows/TestFlows-GitHub-Hetzner-Runners/issues/96
  text: "unsupported location for server type (invalid_input, 1eeb46b15be7d3004d2e48dae364f5de)"

- sample: 3
  label: permanent
  source: https://github.com/mysticaltech/terraform-hcloud-kube-hetzner/issues/1762
  text: 'remote-exec provisioner error: error executing "/tmp/terraform_195217125.sh": Process exited with status 124'

- sample: 3
  label: permanent
  source: https://github.com/kubernetes/kops/issues/3252
  text: 'error running task "LaunchConfiguration/nodes.foo" (4m4s remaining to succeed): instance type not handled: "m1.medium"'

- sample: 4
  label: transient
  source: https://github.com/hashicorp/terraform/issues/5335
  text: "error finding matching route for Route table"
  missed: still

- sample: 4
  label: transient
  source: https://github.com/hashicorp/terraform-provider-aws/issues/24565
  text: "ECS service not created"
  missed: still

- sample: 4
  label: transient
  source: https://github.com/GoogleCloudPlatform/golang-samples/issues/1115
  text: "Projects.ServiceAccounts.Create: googleapi: Error 503: The service is currently unavailable., backendError"

- sample: 4
  label: transient
  source: https://github.com/kata-containers/kata-containers/pull/10309
  text: 'INSTALLATION FAILED: Kubernetes cluster unreachable: Get "https://127.0.0.1:6443/version": dial tcp 127.0.0.1:6443: connect: connection refused'

- sample: 4
  label: transient
  source: https://github.com/Flux159/mcp-server-kubernetes/issues/80
  text: "UPGRADE FAILED: Kubernetes cluster unreachable: the server could not find the requested resource"
  missed: still

- sample: 4
  label: transient
  source: https://github.com/hashicorp/terraform/issues/31341
  text: "Failed to download Terraform from url https://releases.hashicorp.com/terraform/1.1.7/terraform_1.1.7_linux_amd64.zip. Error Error: connect ETIMEDOUT 199.232.58.49:443"

- sample: 4
  label: transient
  source: https://github.com/terraform-google-modules/terraform-google-project-factory/pull/357
  text: 'Failed to download module: Could not download module "forseti-host-project" (main.tf:45) source code from "...": Error opening a gzip reader for /tmp/getter379397310/archive: EOF.'

- sample: 4
  label: transient
  source: https://github.com/matrixorigin/matrixone-operator/issues/309
  text: 'Internal error occurred: failed calling webhook "mmatrixonecluster.kb.io": could not get REST client: unable to load root certificates: unable to parse bytes as PEM block'

- sample: 4
  label: transient
  source: https://github.com/prometheus-operator/prometheus-operator/issues/2061
  text: "no matches for monitoring.coreos.com/, Kind=Prometheus"
  missed: first

- sample: 4
  label: transient
  source: https://github.com/vmware/terraform-provider-tanzu-mission-control/issues/202
  text: 'Unable to update Tanzu Mission Control EKS cluster entry, name : eks-1: PUT request failed with status : 400 Bad Request, response: {"error":"nothing to update","code":3,"message":"nothing to update"}'
  missed: still

- sample: 4
  label: permanent
  source: https://github.com/Azure/AKS/issues/83
  text: "Deployment failed. Correlation ID: ... Operation failed with status: 200. Details: Resource state Failed"

- sample: 4
  label: permanent
  source: https://github.com/vitobotta/hetzner-k3s/issues/418
  text: "Error creating instance: Expected Array or Hash, not Nil"

- sample: 4
  label: permanent
  source: https://github.com/digitalocean/terraform-provider-digitalocean/issues/182
  text: "Error updating node pool: Unable to update nodepool: PUT https://api.digitalocean.com/v2/kubernetes/clusters/.../node_pools/...: 500 Server Error"
  missed: still

- sample: 4
  label: transient
  source: https://github.com/kubernetes/kubernetes/issues/89372
  text: "ERROR: (gcloud.compute.instances.create) Could not fetch resource: - The zone '...' does not have enough resources available to fulfill the request."

- sample: 4
  label: transient
  source: https://github.com/openshift/origin/issues/18961
  text: "Instance creation failed => InternalError: An internal error has occurred"

- sample: 4
  label: transient
  source: https://github.com/StatusCakeDev/terraform-provider-statuscake/issues/91
  text: "failed to get uptime test with ID:"
  missed: still

- sample: 4
  label: transient
  source: https://github.com/hashicorp/terraform/issues/9150
  text: 'Unable to find edge gateway: &errors.errorString{s:"can''t find Edge Gateway"}'
  missed: still

- sample: 4
  label: permanent
  source: https://github.com/rancher/rancher/issues/28195
  text: "error creating cluster: InvalidParameterException: Subnet Id is required"

- sample: 4
  label: permanent
  source: https://github.com/aws/aws-cdk/issues/30886
  text: 'Cannot replace cluster "SandboxEksCluster" since it has an explicit physical name. Either rename the cluster or remove the "name" configuration'

- sample: 4
  label: permanent
  source: https://github.com/hashicorp/terraform-provider-kubernetes/issues/2088
  text: '''config_path'' refers to an invalid path: "./k3s-config.yaml": stat ./k3s-config.yaml: no such file or directory'

- sample: 4
  label: permanent
  source: https://github.com/hashicorp/terraform-provider-kubernetes/issues/1391
  text: "Failed to construct REST client"

- sample: 4
  label: permanent
  source: https://github.com/gruntwork-io/terragrunt/issues/3122
  text: 'Unsupported attribute: This object does not have an attribute named "vpc".'

- sample: 4
  label: permanent
  source: https://github.com/gruntwork-io/terragrunt/issues/5728
  text: "Include configuration not found: ../../../_serviceConfigs/dummy.hcl (referenced from: ./terragrunt.hcl)"

- sample: 4
  label: permanent
  source: https://github.com/helm/helm/issues/10122
  text: "unexpected status code [manifests 0.1.0]: 401 Unauthorized"

- sample: 4
  label: permanent
  source: https://github.com/woodpecker-ci/helm/issues/314
  text: "INSTALLATION FAILED: ghcr.io/woodpecker-ci/helm:3.0.1: not found"

- sample: 4
  label: transient
  source: https://github.com/kubernetes/kubernetes/issues/19750
  text: "ERROR: (gcloud.compute.instances.create) Some requests did not succeed: - Internal Error"
  missed: first

- sample: 4
  label: permanent
  source: https://github.com/crossplane-contrib/provider-aws/issues/411
  text: "cannot update EKS cluster configuration: InvalidParameterException: subnetIds and securityGroupIds cannot be updated. status code: 400"

- sample: 4
  label: permanent
  source: https://github.com/gruntwork-io/terragrunt/issues/1330
  text: ".../aaa/terragrunt.hcl is a dependency of .../bbb/terragrunt.hcl but detected no outputs. Either the target module has not been applied yet, or the module has no outputs."

- sample: 4
  label: permanent
  source: https://github.com/goharbor/harbor/issues/13170
  text: "Unable to locate any tags in provided repository: oci://harbor.torensys.com/bitnami/wordpress"

- sample: 4
  label: permanent
  source: https://github.com/digitalocean/terraform-provider-digitalocean/issues/558
  text: 'an error on the server ("This URL is only used when you have built the production version of the app. ...") has prevented the request from succeeding (get secrets docker-cfg)'
  missed: still
