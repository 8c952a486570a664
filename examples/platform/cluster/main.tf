terraform {
  # Each cluster has a workspace of its own.
  backend "local" {}
}

variable "vpc_id" {
  type = string
}

variable "cidr" {
  type = string
}

variable "workers" {
  type = number
}

resource "terraform_data" "control_plane" {
  input = { name = terraform.workspace, vpc_id = var.vpc_id }
}

resource "terraform_data" "firewall" {
  input = { allow = var.cidr }
}

resource "terraform_data" "worker" {
  count = var.workers
  input = { name = "${terraform.workspace}-${count.index}", cluster = terraform_data.control_plane.id }
}
