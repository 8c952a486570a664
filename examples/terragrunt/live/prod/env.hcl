locals {
  name               = "prod"
  kubernetes_version = "1.33"
  node_groups        = ["general", "memory"]
}
