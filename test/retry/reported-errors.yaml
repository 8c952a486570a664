# Error lines from public trackers, with the thread that each came from. "..." marks an omission.
# The labels are model-labelled, from what the thread says. docs/retries.md has the method and the scores.
#   sample: tuning  was collected while the patterns were written, and is in no score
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
  missed: first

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
  missed: first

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
  missed: first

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

- sample: tuning
  label: transient
  source: https://github.com/hashicorp/terraform-provider-google/issues/25219
  text: 'NodePool tf-test-np-iznb1v9kez was created in the error state "ERROR"'

- sample: tuning
  label: transient
  source: https://github.com/hashicorp/terraform-provider-google/issues/3650
  text: "googleapi: Error 400: Operation operation-1558074043943-c4492e58 is currently upgrading cluster delivery-platform. Please wait and try again once it is done., failedPrecondition"

- sample: tuning
  label: transient
  source: https://github.com/Azure/terraform-azurerm-avm-res-keyvault-vault/issues/198
  text: 'checking for presence of existing Secret "secret1": StatusCode=403 ... Code="Forbidden" Message="Client address is not authorized and caller was ignored because bypass is set to None'
  missed: still

- sample: tuning
  label: transient
  source: https://github.com/microsoft/AzureTRE/issues/2357
  text: 'waiting for creation of Private Endpoint "...": Code="InternalServerError" Message="An error occurred." Details=[]'

- sample: tuning
  label: transient
  source: https://github.com/microsoft/azure-pipelines-tasks/issues/13998
  text: "getaddrinfo EAI_AGAIN login.windows.net login.windows.net:443"

- sample: tuning
  label: transient
  source: https://github.com/kubernetes/kubernetes/issues/23544
  text: "ERROR: gcloud crashed (error): [Errno 111] Connection refused"

- sample: tuning
  label: transient
  source: https://github.com/skypilot-org/skypilot/pull/2669
  text: "Head node fetch timed out. Failed to create head node."

- sample: tuning
  label: transient
  source: https://github.com/kubicorn/kubicorn/pull/684
  text: "failed to create the firewall err: POST https://api.digitalocean.com/v2/firewalls: 500 Server was unable to give you a response."

- sample: tuning
  label: transient
  source: https://github.com/hashicorp/terraform/issues/1657
  text: "The internetGateway ID 'igw-ff1b7c9a' does not exist"

- sample: tuning
  label: transient
  source: https://github.com/hashicorp/terraform/issues/6256
  text: "Unable to find matching ingress Security Group Rule"

- sample: tuning
  label: transient
  source: https://github.com/hashicorp/terraform-provider-aws/issues/1812
  text: "Error creating Security Group: InvalidGroup.Duplicate: The security group '...' already exists for VPC"
  missed: still

- sample: tuning
  label: transient
  source: https://github.com/oracle/terraform-provider-oci/issues/547
  text: "Service error:Conflict. Volume ocid1.volume... currently attached. http status code: 409"

- sample: tuning
  label: transient
  source: https://github.com/oracle/terraform-provider-oci/issues/545
  text: "Service error:BadErrorResponse. Error while parsing failure from response. http status code: 503"

- sample: tuning
  label: transient
  source: https://github.com/oracle/terraform-provider-oci/issues/1282
  text: "Service error:Conflict. instance ocid1.instance... is currently being modified, try again later. http status code: 409."

- sample: tuning
  label: transient
  source: https://github.com/oracle-quickstart/oci-arch-devops/issues/15
  text: "During creation, Terraform expected the resource to reach state(s): SUCCEEDED, but the service reported unexpected state: FAILED. ... Suggestion: Please retry or contact support for help with service: Devops Deployment"

- sample: tuning
  label: transient
  source: https://github.com/devenkulkarni/suse-ai-tf/issues/20
  text: 'remote-exec provisioner error: error executing "/tmp/terraform_1901422144.sh": Process exited with status 127'
  missed: still

- sample: tuning
  label: transient
  source: https://github.com/rancher/terraform-provider-rke/issues/313
  text: "Failed to set up SSH tunneling for host [****]: Can't retrieve Docker Info: Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running?"

- sample: tuning
  label: transient
  source: https://github.com/rancher/terraform-provider-rancher2/issues/835
  text: "Provider produced inconsistent final plan: When expanding the plan for rancher2_cluster_v2.utility to include new values learned so far during apply"

- sample: tuning
  label: transient
  source: https://github.com/rancher/terraform-provider-rke/issues/152
  text: "Failed to get job complete status for job rke-network-plugin-deploy-job in namespace kube-system"
  missed: still

- sample: tuning
  label: transient
  source: https://github.com/hashicorp/terraform/issues/26161
  text: "Failed to query available provider packages: ... context deadline exceeded (Client.Timeout exceeded while awaiting headers)"

- sample: tuning
  label: transient
  source: https://github.com/tfxor/terrahub/pull/1076
  text: "Failed to request discovery document: ... net/http: request canceled while waiting for connection (Client.Timeout exceeded while awaiting headers)"

- sample: tuning
  label: transient
  source: https://github.com/hashicorp/terraform-provider-aws/pull/10863
  text: "error getting S3 bucket tags: NoSuchBucket: The specified bucket does not exist"

- sample: tuning
  label: transient
  source: https://github.com/googleapis/google-cloud-rust/issues/1987
  text: 'ServiceError { status: Status { code: 500, message: "Internal error encountered."'

- sample: tuning
  label: transient
  source: https://github.com/microsoft/AzureTRE/issues/1528
  text: "ERROR: (InternalServerError) An error occurred."

- sample: tuning
  label: transient
  source: https://github.com/kubernetes/kubernetes/issues/25375
  text: "Instance tmp-node-e2e-... not in state RUNNING, was PROVISIONING."

- sample: tuning
  label: transient
  source: https://github.com/kubernetes/kubernetes/issues/18943
  text: "Pod name nginx: Gave up waiting 2m0s for 1 pods to come up"

- sample: tuning
  label: transient
  source: https://github.com/camunda/camunda-platform-helm/issues/6348
  text: "curl: (28) Failed to connect to get.helm.sh port 443 after 133510 ms: Couldn't connect to server"

- sample: tuning
  label: transient
  source: https://github.com/ai-dynamo/grove/pull/284
  text: "helm install failed: the server could not find the requested resource"

- sample: tuning
  label: transient
  source: https://github.com/IBM-Cloud/terraform-provider-ibm/issues/393
  text: "Error retrieving billing manager in the org: Request failed with status code: 502, ServerErrorResponse: 502 Bad Gateway"

- sample: tuning
  label: transient
  source: https://github.com/IBM-Cloud/terraform-provider-ibm/issues/2095
  text: "Error retrieving armada cluster: Request failed with status code: 502, ServerErrorResponse: <!DOCTYPE html>"

- sample: tuning
  label: transient
  source: https://github.com/IBM-Cloud/terraform-provider-ibm/issues/6585
  text: "Create EN integration failed Internal server error. Event notifications source could not be 'create'd."

- sample: tuning
  label: transient
  source: https://github.com/coreos/tectonic-installer/issues/1457
  text: 'Long running operation terminated with status ''Failed'': Code="InternalServerError" Message="An error occurred."'

- sample: tuning
  label: transient
  source: https://github.com/hashicorp/terraform/issues/3112
  text: "azure_instance: diffs didn't match during apply."

- sample: tuning
  label: transient
  source: https://github.com/coreos/tectonic-installer/issues/818
  text: "Error launching source instance: timeout while waiting for state to become 'success' (timeout: 15s)"

- sample: tuning
  label: transient
  source: https://github.com/projectcalico/node/pull/996
  text: 'failed to create cluster: failed to generate kubeadm config content: failed to get kubernetes version from node: failed to get file: command "docker exec --privileged kind-worker cat /kind/version" failed with error: exit status 1'
  missed: still

- sample: tuning
  label: transient
  source: https://github.com/lfn-cnti/testsuite/pull/2477
  text: 'could not find a log line that matches "Reached target .*Multi-User System.*"'
  missed: still

- sample: tuning
  label: transient
  source: https://github.com/hashicorp/terraform-provider-azuread/issues/611
  text: "Could not create service principal: unexpected status 403 with OData error: Authorization_RequestDenied: When using this permission, the backing application of the service principal being cr..."

- sample: tuning
  label: transient
  source: https://github.com/hashicorp/terraform-provider-azuread/issues/1802
  text: "Timed out whilst waiting for new service principal to be replicated in Azure AD: unexpected status 404 (404 Not Found) with error: Request_ResourceNotFound"

- sample: tuning
  label: transient
  source: https://github.com/terraform-google-modules/terraform-google-project-factory/issues/420
  text: "Provider produced inconsistent result after apply: ... produced an unexpected new value for was present, but now absent."

- sample: tuning
  label: transient
  source: https://github.com/ovh/terraform-ovh-commons/issues/13
  text: "Error waiting for instance (...) to become ready: unexpected state 'ERROR', wanted target 'ACTIVE'"

- sample: tuning
  label: transient
  source: https://github.com/elastisys/compliantkubernetes-apps/issues/1079
  text: "API error ParamError 431 (ServerAPIException 9999): Internal error. It might be temporary, try again later"

- sample: tuning
  label: transient
  source: https://github.com/pulumi/examples/issues/433
  text: "timeout while waiting for state to become 'ACTIVE' (last state: 'CREATING', timeout: 20m0s)"

- sample: tuning
  label: transient
  source: https://github.com/focusaurus/hexagonal-lambda/issues/1
  text: "Error creating API Gateway Deployment: BadRequestException: The REST API doesn't contain any methods status code: 400"
  missed: still

- sample: tuning
  label: transient
  source: https://github.com/terraform-aws-modules/terraform-aws-lambda/issues/489
  text: "waiting for completion: unexpected state 'Failed', wanted target 'Active'. last error: InsufficientRolePermissions: The function's execution role doesn't have permission to perform this operation."

- sample: tuning
  label: transient
  source: https://github.com/hashicorp/terraform/issues/10577
  text: "Error creating Lambda function: AccessDeniedException: Your access has been denied by EC2, please make sure your function execution role have permission to CreateNetworkInterface."

- sample: tuning
  label: transient
  source: https://github.com/hashicorp/terraform-provider-awscc/issues/172
  text: "waiter state transitioned to FAILED. StatusMessage: The role defined for the function cannot be assumed by Lambda."

- sample: tuning
  label: permanent
  source: https://github.com/terraform-aws-modules/terraform-aws-eks/issues/2829
  text: "waiting for EKS Add-On (ex-stack-raw:vpc-cni) create: unexpected state 'CREATE_FAILED', wanted target 'ACTIVE'. last error: : ConfigurationConflict: Conflicts found when trying to apply. Will not continue due to resolve conflicts mode."

- sample: tuning
  label: permanent
  source: https://github.com/helm/helm/issues/3415
  text: 'UPGRADE FAILED: "local-gold-shared-data-stack" has no deployed releases'

- sample: tuning
  label: permanent
  source: https://github.com/oracle/terraform-provider-oci/issues/968
  text: "Service error:IncorrectState. You are attempting to use a feature that's not currently enabled for this tenancy.. http status code: 409."
  missed: still

- sample: tuning
  label: permanent
  source: https://github.com/rancher/terraform-provider-rke/pull/61
  text: "Error refreshing state: ... Can not find RKE state file: open .../cluster.rkestate: no such file or directory"

- sample: tuning
  label: permanent
  source: https://github.com/openshift/installer/issues/3680
  text: "Error parsing .../main.tf: At 4:25: Unknown token: 4:25 IDENT formatlist"

- sample: tuning
  label: permanent
  source: https://github.com/openshift/installer/issues/3558
  text: 'Unassigned variable: The input variable "openstack_node_dns_ip" has not been assigned a value.'

- sample: tuning
  label: permanent
  source: https://github.com/eksctl-io/eksctl/issues/2687
  text: 'getting nodegroup stack summaries: ... no output "InstanceRoleARN" in stack "eksctl-abcd-nodegroup-ng-workers-2"'

- sample: tuning
  label: permanent
  source: https://github.com/opentelekomcloud/terraform-provider-opentelekomcloud/issues/1929
  text: 'error creating CSS cluster: Bad request with: [POST ...], error message: {"errCode":"CSS.0036","externalMessage":"CSS.0036 : Internal error"}'

- sample: tuning
  label: permanent
  source: https://github.com/aws-samples/amazon-eks-machine-learning-with-terraform-and-kubeflow/issues/128
  text: "Kubernetes cluster unreachable: invalid configuration: no configuration has been provided, try setting KUBERNETES_MASTER environment variable"

- sample: tuning
  label: permanent
  source: https://github.com/a-patel/terraform-aws-eks-workshop/issues/1
  text: "error waiting for EKS Cluster (XXXX) to create: unexpected state 'FAILED', wanted target 'ACTIVE'. last error: %!s(<nil>)"

- sample: tuning
  label: permanent
  source: https://github.com/poseidon/typhoon/issues/918
  text: '.vars["kubeconfig"]: value has marks, so it cannot be serialized'

- sample: tuning
  label: permanent
  source: https://github.com/IBM-Cloud/terraform/issues/133
  text: "Error refreshing state: ... SoftLayer_Exception_ObjectNotFound: Unable to find object with id of '1805545'. (HTTP 404)"

- sample: tuning
  label: permanent
  source: https://github.com/splunk-terraform/terraform-provider-signalfx/issues/191
  text: 'Bad status 406: { "code" : 406, "message" : "A token with the same name already exists!" }'

- sample: tuning
  label: permanent
  source: https://github.com/ContainerSolutions/terraform-mesos/issues/53
  text: "Error creating network: googleapi: Error 409: The resource '...' already exists, alreadyExists"

- sample: tuning
  label: permanent
  source: https://github.com/immich-app/immich-charts/issues/43
  text: "INSTALLATION FAILED: execution error at (immich/templates/checks.yaml:1:64): .Values.immich.persistence.library.existingClaim is required."

- sample: tuning
  label: permanent
  source: https://github.com/passbolt/charts-passbolt/issues/85
  text: "INSTALLATION FAILED: template: ... at <.Values.integrationTests.enabled>: nil pointer evaluating interface {}.enabled"

- sample: tuning
  label: permanent
  source: https://github.com/helm/helm/issues/2896
  text: "open values.yml: no such file or directory"

- sample: tuning
  label: permanent
  source: https://github.com/pulumi/pulumi-google-native/issues/418
  text: "Error 400: Must provide an update."

- sample: tuning
  label: permanent
  source: https://github.com/hashicorp/terraform-provider-google/issues/23462
  text: "googleapi: Error 400: Must specify a field to update."

- sample: tuning
  label: permanent
  source: https://github.com/terraform-google-modules/terraform-google-project-factory/issues/65
  text: "Error reading Organization Not Found : organizations/...: googleapi: Error 403: The caller does not have permission, forbidden"

- sample: tuning
  label: permanent
  source: https://github.com/civo/terraform-provider-civo/issues/23
  text: "[ERR] failed to create instance: Unknow Error"

- sample: tuning
  label: permanent
  source: https://github.com/vultr/terraform-provider-vultr/issues/209
  text: "error creating server: gave up after 4 attempts, last error unavailable (resp == nil)"

- sample: tuning
  label: permanent
  source: https://github.com/coder/terraform-provider-coderd/issues/100
  text: "Client Error: Failed to get template: GET ...: unexpected status code 404: Resource not found or you do not have access to this resource"

- sample: tuning
  label: permanent
  source: https://github.com/BunnyWay/terraform-provider-bunnynet/issues/70
  text: "Error fetching dns record: DNS record not found"

- sample: tuning
  label: permanent
  source: https://github.com/wgebis/terraform-provider-mailgun/issues/49
  text: 'Error retrieving route: UnexpectedResponseError ... Got=404 Error: {"message":"Route not found"}'

- sample: tuning
  label: permanent
  source: https://github.com/iLert/terraform-provider-ilert/issues/8
  text: "Error occurred with status code: 404, error code: ERROR, message: there is no user with ID or username 1234567"

- sample: tuning
  label: permanent
  source: https://github.com/mackerelio-labs/terraform-provider-mackerel/issues/380
  text: "Unable to read Monitor: API request failed: monitor is not found."

- sample: tuning
  label: permanent
  source: https://github.com/phillbaker/terraform-provider-elasticsearch/issues/86
  text: "elastic: Error 409 (Conflict): [test1]: version conflict, document already exists (current version [1])"

- sample: tuning
  label: permanent
  source: https://github.com/confluentinc/terraform-provider-confluent/issues/231
  text: "error creating invitation 409 Conflict: This user already exists within the Organization"

- sample: tuning
  label: permanent
  source: https://github.com/GoogleCloudPlatform/terraform-provider-cdap/issues/73
  text: "Error 409 (Conflict)!!1"
  missed: still

- sample: tuning
  label: permanent
  source: https://github.com/zitadel/terraform-provider-zitadel/issues/127
  text: "failed to update login policy: rpc error: code = FailedPrecondition desc = Errors.Org.LoginPolicy.NotChanged (Org-5M9vdd)"

- sample: tuning
  label: transient
  source: https://github.com/eksctl-io/eksctl/issues/8514
  text: 'Fargate profile creation fails with "ResourceInUseException"'

- sample: tuning
  label: transient
  source: https://github.com/DataBiosphere/azul/issues/1672
  text: "ResourcesNotFoundException"
  missed: still

- sample: tuning
  label: transient
  source: https://github.com/Azure/AKS/issues/168
  text: '{"code":"ControlPlaneProvisioningInternalError","message":"Timeout while polling for control plane provisioning status"}'

- sample: tuning
  label: transient
  source: https://github.com/Azure/AzureContainers/issues/5
  text: "Bad Request (HTTP 400). Failed to complete operation. Message: Internal server error."

- sample: tuning
  label: transient
  source: https://github.com/Azure-Terraform/terraform-azurerm-virtual-network/issues/79
  text: "unexpected status 400 (400 Bad Request) with error: ReferencedResourceNotProvisioned: Cannot proceed with operation because resource ... is not in Succeeded state."

- sample: tuning
  label: transient
  source: https://github.com/jenkins-infra/helpdesk/issues/5004
  text: "waiting for provisioning state of virtual network for Subnet (...): retrieving Virtual Network (...): unexpected status 404 (404 Not Found) with error: ResourceNotFound"

- sample: tuning
  label: transient
  source: https://github.com/hashicorp/terraform-provider-helm/issues/1692
  text: "Provider produced inconsistent result after apply"
  missed: still

- sample: tuning
  label: transient
  source: https://github.com/cert-manager/cert-manager/issues/6158
  text: "the server could not find the requested resource (post challenges.acme.cert-manager.io)"

- sample: tuning
  label: transient
  source: https://github.com/cert-manager/cert-manager/issues/1697
  text: 'Internal error occurred: failed calling webhook "clusterissuers.admission.certmanager.k8s.io": the server is currently unable to handle the request'

- sample: tuning
  label: transient
  source: https://github.com/cert-manager/cert-manager/issues/2032
  text: 'no matches for kind "Issuer" in version "certmanager.k8s.io/v1alpha1"'

- sample: tuning
  label: transient
  source: https://github.com/mysticaltech/terraform-hcloud-kube-hetzner/issues/1073
  text: "Job for k3s.service failed because the control process exited with error code."
  missed: still

- sample: tuning
  label: transient
  source: https://github.com/mysticaltech/terraform-hcloud-kube-hetzner/issues/99
  text: "k3s failed to start, see journalctl -u k3s"
  missed: still

- sample: tuning
  label: transient
  source: https://github.com/kubernetes/kops/issues/13297
  text: 'error validating cluster after detaching instance: cluster did not validate within a duration of "30m0s"'

- sample: tuning
  label: transient
  source: https://github.com/kubernetes/kops/issues/9379
  text: 'cluster "mycluster.example.com" did not pass validation: machine "i-deadbeefdead...'

- sample: tuning
  label: transient
  source: https://github.com/DataDog/terraform-provider-datadog/issues/190
  text: 'error checking monitor exists: 502 Bad Gateway: {"status":"error","code":502,"errors":["Bad Gateway"]'

- sample: tuning
  label: transient
  source: https://github.com/DataDog/terraform-provider-datadog/issues/2335
  text: "unexpected EOF"

- sample: tuning
  label: transient
  source: https://github.com/bpg/terraform-provider-proxmox/issues/502
  text: "reds_init_socket: listen: Address already in use ... TASK ERROR: start failed: QEMU exited with code 1"
  missed: still

- sample: tuning
  label: transient
  source: https://github.com/gchq/sleeper/issues/4325
  text: "Received response status [FAILED] from custom resource. Message returned: Cluster is currently not in Active State."

- sample: tuning
  label: transient
  source: https://github.com/aws/aws-cdk/issues/6279
  text: "Cluster status not active"

- sample: tuning
  label: transient
  source: https://github.com/hashicorp/terraform/issues/14329
  text: "Error deleting droplet: invalid character 'S' looking for beginning of value"

- sample: tuning
  label: transient
  source: https://github.com/digitalocean/terraform-provider-digitalocean/issues/1486
  text: 'Error waiting for droplet (536572909) to become ready: Error retrieving droplet: GET ...: 404 (request "...") The resource you were accessing could not be found.'

- sample: tuning
  label: transient
  source: https://github.com/hashicorp/terraform-provider-google/issues/8333
  text: "Unable to retrieve P4SA: [service-XXX@gcp-gae-service.iam.gserviceaccount.com] from GAIA. Could be GAIA propagation delay or request from deleted apps."

- sample: tuning
  label: permanent
  source: https://github.com/aws/eks-distro/issues/2805
  text: "The specified access entry resource is already in use on this cluster. (Service: Eks, Status Code: 409, ...) (HandlerErrorCode: AlreadyExists)"

- sample: tuning
  label: permanent
  source: https://github.com/haidaraM/terraform-jenkins-aws-fargate/issues/1
  text: "Unsupported attribute: This value does not have any attributes."

- sample: tuning
  label: permanent
  source: https://github.com/hashicorp/terraform-provider-azurerm/issues/14051
  text: 'Code="RemotePeeringIsDisconnected" Message="Cannot create or update peering ... because remote peering ... is in Disconnected state. Update or re-create the remote peering to get it back to Initiated state.'

- sample: tuning
  label: permanent
  source: https://github.com/hashicorp/terraform-provider-helm/issues/610
  text: '"<chart name>" has no deployed releases'

- sample: tuning
  label: permanent
  source: https://github.com/DataDog/terraform-provider-datadog/issues/3360
  text: 'Provider produced inconsistent result after apply: ... produced an unexpected new value: .trace_rate: was cty.StringVal("0.01"), but now cty.StringVal("0.0").'

- sample: tuning
  label: permanent
  source: https://github.com/nutanix/terraform-provider-nutanix/issues/113
  text: 'error: { "code": 400, "message": "Request could not be processed.", "reason": "INVALID_REQUEST" ... "state": "ERROR" }'

- sample: tuning
  label: permanent
  source: https://github.com/aws/aws-cdk/issues/31626
  text: 'Error from server (NotFound): error when creating "/tmp/manifest.yaml": namespaces "eks-sample-app" not found'

- sample: tuning
  label: permanent
  source: https://github.com/aws/aws-cdk/issues/12828
  text: "Uploaded file must be a non-empty zip (Service: AWSLambdaInternal; Status Code: 400; Error Code: InvalidParameterValueException"

- sample: tuning
  label: permanent
  source: https://github.com/hashicorp/terraform/issues/8256
  text: "error downloading '...': /usr/bin/git exited with 128: fatal: Not a git repository (or any of the parent directories): .git"

- sample: tuning
  label: permanent
  source: https://github.com/hashicorp/terraform/issues/25518
  text: 'Failed to download module: Could not download module "consul" ... git must be available and on the PATH'

- sample: tuning
  label: permanent
  source: https://github.com/hashicorp/terraform/pull/2497
  text: "Error retrieving droplet: Error retrieving droplet: API Error: 404 Not Found"

- sample: tuning
  label: permanent
  source: https://github.com/vfarcic/cloud-provisioning/issues/5
  text: "Resource 'digitalocean_droplet.swarm-manager' not found for variable 'digitalocean_droplet.swarm-manager.2.id'"

- sample: tuning
  label: permanent
  source: https://github.com/terraform-aws-modules/terraform-aws-eks/issues/1280
  text: 'Post "http://localhost/api/v1/namespaces/kube-system/configmaps": dial tcp 127.0.0.1:80: connect: connection refused'

- sample: tuning
  label: permanent
  source: https://github.com/terraform-aws-modules/terraform-aws-eks/issues/2370
  text: "the server could not find the requested resource (post configmaps)"

- sample: tuning
  label: permanent
  source: https://github.com/MicrosoftDocs/azure-docs/issues/12999
  text: 'Failure sending request: StatusCode=400 -- Original Error: Code="" Message=""'

- sample: tuning
  label: permanent
  source: https://github.com/cloudogu/gitops-playground/pull/28
  text: 'googleapi: Error 400: Master version "1.17.13-gke.2600" is unsupported., badRequest'

- sample: tuning
  label: permanent
  source: https://github.com/helm/helm/issues/2346
  text: 'UPGRADE FAILED: Deployment.extensions "nginx-deployment" is invalid: spec.template.metadata.labels: Invalid value'

- sample: tuning
  label: permanent
  source: https://github.com/helm/helm/issues/3275
  text: 'UPGRADE FAILED: no resource with the name "anything_goes" found'

- sample: tuning
  label: permanent
  source: https://github.com/helm/helm/issues/7697
  text: "UPGRADE FAILED: rendered manifests contain a new resource that already exists"

- sample: tuning
  label: permanent
  source: https://github.com/opentelekomcloud/terraform-provider-opentelekomcloud/issues/128
  text: "Error creating OpenTelekomCloud server: Invalid request due to incorrect syntax or missing required parameters."

- sample: 5
  label: transient
  source: https://github.com/Altinity/terraform-aws-eks-clickhouse/issues/4
  text: 'Error: kube-system/etc-clickhouse-operator-confd-files failed to create kubernetes rest client for update of resource: Get "http://localhost/api?timeout=32s": dial tcp 127.0.0.1:80: connect: connection refused'
  missed: still

- sample: 5
  label: transient
  source: https://github.com/XenitAB/terraform-modules/issues/353
  text: "Error: error configuring Terraform AWS Provider: IAM Role (arn:aws:iam::arn-id:role/eks-admin) cannot be assumed.\n\nThere are a number of possible causes of this - the most common are:\n  * The credentials used in order to assume the role are invalid\n  * The credentials do not have appropriate permission to assume the role\n  * The role ARN is not valid\n\nError: NoCredentialProviders: no valid providers in chain. Deprecated."

- sample: 5
  label: transient
  source: https://github.com/hashicorp/terraform-provider-kubernetes/issues/821
  text: "Get http://localhost/api/v1/namespaces/my-ns: dial tcp 127.0.0.1:80: connect: connection refused"
  missed: still

- sample: 5
  label: transient
  source: https://github.com/hashicorp/terraform-provider-google/issues/17410
  text: "Unable to connect to the server: dial tcp 34.38.183.238:443: i/o timeout"

- sample: 5
  label: transient
  source: https://github.com/Azure/AKS/issues/1972
  text: 'Error: waiting for creation of Managed Kubernetes Cluster "XXXXXXX" (Resource Group "XXXXXX"): Code="CreateVMSSAgentPoolFailed" Message="AKS encountered an internal error while attempting the requested Creating operation. AKS will continuously retry the requested operation until successful or a retry timeout is hit. Check back to see if the operation requires resubmission.'

- sample: 5
  label: transient
  source: https://github.com/Azure/AKS/issues/882
  text: "Unable to connect to the server: dial tcp: lookup global-260e2f2d.hcp.westus2.azmk8s.io: no such host"

- sample: 5
  label: transient
  source: https://github.com/hashicorp/terraform/issues/776
  text: "Error applying plan:\n\naws_security_group.cf: diffs didn't match during apply. This is a bug with the resource provider, please report a bug."

- sample: 5
  label: transient
  source: https://github.com/digitalocean/terraform-provider-digitalocean/issues/203
  text: "Error: Error refreshing state: 1 error(s) occurred:\n\n* digitalocean_record.test: 1 error(s) occurred:\n\n* digitalocean_record.test: digitalocean_record.test: GET https://api.digitalocean.com/v2/domains/blindcut-vpn.com/records/xxxxxxxx: 500 Server was unable to give you a response."

- sample: 5
  label: transient
  source: https://github.com/mysticaltech/terraform-hcloud-kube-hetzner/issues/49
  text: "hcloud/setRescue: hcclient/WaitForActions: action _ failed: Unknown Error (unknown_error)"

- sample: 5
  label: transient
  source: https://github.com/hetznercloud/terraform-provider-hcloud/pull/132
  text: "Error: Unknown Error (unknown_error)"

- sample: 5
  label: transient
  source: https://github.com/jetstack/navigator/issues/118
  text: "Error: Get http://localhost:8080/version: dial tcp: i/o timeout"

- sample: 5
  label: transient
  source: https://github.com/pulumi/pulumi-eks/issues/65
  text: 'error: unable to recognize "/tmp/tmp-12841ugyvSLxyVH46.tmp": Get https://AA28F18B717D67BED6FEC1BFB8B2C64F.sk1.eu-west-1.eks.amazonaws.com/api?timeout=32s: dial tcp 54.154.206.100:443: i/o timeout'

- sample: 5
  label: transient
  source: https://github.com/ovn-kubernetes/ovn-kubernetes/pull/1420
  text: 'Error from server: error when creating "ovnkube-node.yaml": etcdserver: request timed out'

- sample: 5
  label: transient
  source: https://github.com/hashicorp/terraform/issues/13780
  text: "Failed to save state: Failed to upload state: RequestError: send request failed\ncaused by: Put https://redacted.s3-us-west-2.amazonaws.com/foobar/terraform.tfstate: tls: oversized record received with length 20037"
  missed: still

- sample: 5
  label: transient
  source: https://github.com/hashicorp/terraform/issues/20992
  text: "Error installing provider \"random\": error fetching checksums signature: 502 Bad Gateway.\n\nTerraform analyses the configuration and state and automatically downloads\nplugins for the providers used. However, when attempting to download this\nplugin an unexpected error occured.\n\nThis may be caused if for some reason Terraform is unable to reach the\nplugin repository. ..."

- sample: 5
  label: permanent
  source: https://github.com/hashicorp-education/learn-terraform-provision-eks-cluster/issues/5
  text: "Error: the server could not find the requested resource (post configmaps)"

- sample: 5
  label: permanent
  source: https://github.com/terraform-google-modules/terraform-google-kubernetes-engine/pull/729
  text: "Error: Error running command 'PATH=/google-cloud-sdk/bin:$PATH\n.terraform/modules/gke/modules/beta-private-cluster/scripts/wait-for-cluster.sh prj-rx1-d-xxxx gke-d-xxxx us-east4 \n': exit status 1. Output: Waiting for cluster prj-rx1-d-xxxx/us-east4/gke-d-xxxx to reconcile...\nERROR: (gcloud.container.clusters.list) ResponseError: code=403, message=Required \"container.clusters.list\" permission(s) for \"projects/xxxx\"."

- sample: 5
  label: permanent
  source: https://github.com/terraform-google-modules/terraform-google-kubernetes-engine/pull/285
  text: 'ERROR: (gcloud.container.clusters.list) ResponseError: code=403, message=Required "container.clusters.list" permission(s) for "projects/your-project-id".'

- sample: 5
  label: permanent
  source: https://github.com/Azure-Samples/aks-openai-chainlit-terraform/issues/37
  text: "Error: expanding `default_node_pool`: The AKS API has removed support for tainting all nodes in the default node pool and it is no longer possible to configure this. To taint a node pool, create a separate one."

- sample: 5
  label: permanent
  source: https://github.com/Azure/terraform-azurerm-aks/issues/19
  text: 'azurerm_kubernetes_cluster.main: Error creating/updating Managed Kubernetes Cluster "aksclustermodule-aks" (Resource Group "aksclustermodule-resources"): containerservice.ManagedClustersClient#CreateOrUpdate: Failure sending request: StatusCode=400 -- Original Error: Code="InvalidParameter" Message="The value of parameter orchestratorProfile.OrchestratorVersion is invalid. ...'

- sample: 5
  label: permanent
  source: https://github.com/nebari-dev/nebari/issues/998
  text: 'Error: Get "http://localhost/api/v1/namespaces/dev": dial tcp 127.0.0.1:80: connect: connection refused'

- sample: 5
  label: permanent
  source: https://github.com/digitalocean/terraform-provider-digitalocean/issues/296
  text: "Error: Error creating Kubernetes cluster: POST https://api.digitalocean.com/v2/kubernetes/clusters: 422 rpc error: code = InvalidArgument desc = validation error: invalid version slug"

- sample: 5
  label: permanent
  source: https://github.com/kubernetes/kops/issues/16
  text: "E0702 22:36:57.274257   64548 create_cluster.go:200] Cannot change master-zones from the CLI"

- sample: 5
  label: permanent
  source: https://github.com/nwcdheap/kops-cn/issues/8
  text: "error populating cluster spec: error building complete spec: options did not converge after 10 iterations"

- sample: 5
  label: permanent
  source: https://github.com/siderolabs/talos/issues/7301
  text: "Error: creating EC2 Instance: Unsupported: Your requested instance type (t2.micro) is not supported in your requested Availability Zone (ap-south-1c). Please retry your request by not specifying an Availability Zone or choosing ap-south-1a, ap-south-1b.\n      status code: 400, request id: 84dbd290-4e6b-49af-bd93-ee89eb285643"
  missed: first

- sample: 5
  label: permanent
  source: https://github.com/OpenNebula/terraform-provider-opennebula/issues/445
  text: "Error: Plugin did not respond\n\nThe plugin encountered an error, and failed to respond to the plugin.(*GRPCProvider).ApplyResourceChange call. The plugin logs may contain more\ndetails."

- sample: 5
  label: permanent
  source: https://github.com/kubernetes-sigs/cloud-provider-azure/pull/1212
  text: "Error: action failed after 10 attempts: failed to get cert-manager object /, Kind=, /: Object 'Kind' is missing in 'unstructured object has no kind'"
  missed: still

- sample: 5
  label: permanent
  source: https://github.com/helm/charts/pull/23901
  text: "Error: YAML parse error on keepalived-ingress-vip/templates/deployment.yaml: error converting YAML to JSON: yaml: line 42: mapping values are not allowed in this context"

- sample: 5
  label: permanent
  source: https://github.com/starcoinorg/starcoin/pull/3280
  text: 'error validating data: [ValidationError(RunnerDeployment.spec.template.spec.resources): unknown field "dockerEnabled" in dev.summerwind.actions.v1alpha1.RunnerDeployment.spec.template.spec.resources, ...]; if you choose to ignore these errors, turn validation off with --validate=false'

- sample: 5
  label: permanent
  source: https://github.com/SUSE/ha-sap-terraform-deployments/pull/759
  text: "Error: Failed to install provider\n\nError while installing hashicorp/ibm: provider registry registry.terraform.io\ndoes not have a provider named registry.terraform.io/hashicorp/ibm"
