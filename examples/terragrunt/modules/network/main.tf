variable "cidr" {
  type = string
}

resource "terraform_data" "network" {
  input = { cidr = var.cidr }
}

output "subnets" {
  value = { dev = cidrsubnet(var.cidr, 8, 1), prod = cidrsubnet(var.cidr, 8, 2) }
}
