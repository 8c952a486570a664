terraform {
  # The state is stored beside this file, which suits the CLI. A workflow needs a backend that outlives its runner.
  backend "local" {}
}

variable "cidr" {
  type = string
}

resource "terraform_data" "vpc" {
  input = { cidr = var.cidr }
}

output "cidr" {
  value = terraform_data.vpc.input.cidr
}

output "vpc_id" {
  value = terraform_data.vpc.id
}
