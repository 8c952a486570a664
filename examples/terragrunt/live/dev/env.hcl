locals {
  name               = "dev"
  kubernetes_version = "1.33"
  node_groups        = ["general"]
}
