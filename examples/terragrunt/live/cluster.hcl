# What the clusters have in common. Each one's own values are in its env.hcl.
locals {
  env = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals
}

terraform {
  source = "${get_parent_terragrunt_dir()}/../modules//cluster"
}

dependency "network" {
  config_path = "${get_parent_terragrunt_dir()}/network"

  # For `terragrunt run -- validate`. Slipway plans with the network's real values, also before it is applied.
  mock_outputs                            = { subnets = { dev = "0.0.0.0/24", prod = "0.0.0.0/24" } }
  mock_outputs_allowed_terraform_commands = ["validate"]
}

inputs = {
  kubernetes_version = local.env.kubernetes_version
  node_groups        = local.env.node_groups
  subnet             = dependency.network.outputs.subnets[local.env.name]
}
