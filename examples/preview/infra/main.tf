terraform {
  # Each preview has the workspace of its own name, and so a state of its own in this folder.
  backend "local" {
    workspace_dir = "/srv/slipway/states"
  }
}

variable "data_dir" {
  description = "Each preview keeps its keys, its logs and etcd's data in a folder below this one."
  type        = string
  default     = "/srv/slipway/previews"
}

variable "first_port" {
  description = "Each preview takes three of the 3,000 ports from this one on, by the number of its pull request."
  type        = number
  default     = 20000
}

locals {
  # The workspace is try-pr-12.
  pull = tonumber(regex("[0-9]+$", terraform.workspace))
  port = var.first_port + 3 * (local.pull % 1000)
  dir  = "${var.data_dir}/${terraform.workspace}"
}

module "cluster" {
  source   = "../../laptop/infra"
  data_dir = local.dir
  ports    = { api = local.port, etcd = local.port + 1, etcd_peer = local.port + 2 }
}

output "server" {
  value = module.cluster.server
}

output "kubeconfig_file" {
  value = "${local.dir}/kubeconfig"
}

output "kubeconfig" {
  value     = module.cluster.kubeconfig
  sensitive = true
}
