terraform {
  required_providers {
    kops = {
      source = "terraform-kops/kops"
      # Exact, since a new version of the provider is enough to start a rollout.
      version = "1.36.2"
    }
  }

  backend "s3" {
    use_lockfile = true
  }
}

variable "name" {
  type = string
}

variable "store" {
  type = string
}

variable "zone" {
  type = string
}

variable "kubernetes_version" {
  type = string
}

variable "node_groups" {
  type = map(object({ machine_type = string, size = number }))
}

provider "kops" {
  state_store = var.store
}

resource "kops_cluster" "this" {
  name               = var.name
  kubernetes_version = var.kubernetes_version

  # The provider reads back what kOps fills in. Unless that is written here too, no plan is empty.
  config_store {
    base = "${var.store}/${var.name}"
  }

  authorization {
    rbac {}
  }

  cloud_provider {
    aws {}
  }

  api {
    access = ["0.0.0.0/0"]
    load_balancer {
      type  = "Public"
      class = "Network"
    }
  }

  networking {
    network_cidr = "10.0.0.0/16"
    calico {}

    subnet {
      name = "public"
      type = "Public"
      zone = var.zone
    }

    topology {
      dns = "None"
    }
  }

  dynamic "etcd_cluster" {
    for_each = ["main", "events"]
    content {
      name = etcd_cluster.value
      member {
        name           = "a"
        instance_group = "control-plane"
      }
      manager {
        backup_retention_days = 90
      }
    }
  }

  lifecycle {
    # The provider also reads back the certificate authority, once the updater has made it.
    ignore_changes = [secrets]
  }
}

resource "kops_instance_group" "control_plane" {
  cluster_name = kops_cluster.this.id
  name         = "control-plane"
  role         = "ControlPlane"
  machine_type = "t3.medium"
  min_size     = 1
  max_size     = 1
  subnets      = ["public"]
}

resource "kops_instance_group" "nodes" {
  for_each = var.node_groups

  cluster_name = kops_cluster.this.id
  name         = each.key
  role         = "Node"
  machine_type = each.value.machine_type
  min_size     = each.value.size
  max_size     = each.value.size
  subnets      = ["public"]
}

# The resources above only write to the store. This one changes the cloud, in an order of its own.
resource "kops_cluster_updater" "this" {
  cluster_name = kops_cluster.this.id
  keepers = merge(
    { cluster = kops_cluster.this.revision, control-plane = kops_instance_group.control_plane.revision },
    { for name, group in kops_instance_group.nodes : name => group.revision },
  )

  validate {
    timeout = "30m"
  }
}
