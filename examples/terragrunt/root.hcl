locals {
  # A folder on this machine stands in for a bucket. A workflow needs a backend that outlives its runner.
  state_dir = get_env("STATE_DIR", "${get_env("HOME")}/.local/state/slipway-terragrunt")
}

remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite_terragrunt" }
  config   = { path = "${local.state_dir}/${path_relative_to_include()}/terraform.tfstate" }
}
