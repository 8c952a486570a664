variable "kubernetes_version" {
  type = string
}

variable "node_groups" {
  type = set(string)
}

variable "subnet" {
  type = string
}

resource "terraform_data" "control_plane" {
  input = { version = var.kubernetes_version, subnet = var.subnet }
}

resource "terraform_data" "node_group" {
  for_each   = var.node_groups
  input      = { version = var.kubernetes_version, subnet = var.subnet }
  depends_on = [terraform_data.control_plane]
}

output "kubernetes_version" {
  value = var.kubernetes_version
}
