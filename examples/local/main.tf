terraform {
  # The state is stored beside this file, which suits the CLI. A workflow needs a backend that outlives its runner.
  backend "local" {}
}

variable "kubernetes_version" {
  type = string
}

variable "workers" {
  type = number
}

# Slipway sets this to the timeout of each attempt.
variable "slipway_timeout" {
  type    = string
  default = "60s"
}

resource "terraform_data" "control_plane" {
  input = { version = var.kubernetes_version }
}

resource "terraform_data" "worker" {
  count = var.workers
  input = { name = "worker-${count.index}", version = terraform_data.control_plane.input.version }
}

resource "terraform_data" "network_plugin" {
  triggers_replace = terraform_data.control_plane.id
  depends_on       = [terraform_data.worker]

  provisioner "local-exec" {
    command     = "./install-network-plugin.sh"
    environment = { CLUSTER = terraform_data.control_plane.id, TIMEOUT = var.slipway_timeout }
  }
}

output "kubernetes_version" {
  value = terraform_data.control_plane.output.version
}

output "workers" {
  value = terraform_data.worker[*].output.name
}

output "admin_token" {
  value     = sha256(terraform_data.control_plane.id)
  sensitive = true
}
