terraform {
  # The state is stored beside this file, which suits the CLI. A workflow needs a backend that outlives its runner.
  backend "local" {}

  required_providers {
    local = { source = "hashicorp/local", version = "~> 2.5" }
    tls   = { source = "hashicorp/tls", version = "~> 4.0" }
  }
}

variable "data_dir" {
  description = "Where the keys, the logs and etcd's data are kept. It must outlive the checkout."
  type        = string
  default     = "~/.local/state/slipway-laptop"
}

variable "ports" {
  type    = object({ api = number, etcd = number, etcd_peer = number })
  default = { api = 16443, etcd = 12379, etcd_peer = 12380 }
}

locals {
  dir    = pathexpand(var.data_dir)
  server = "https://127.0.0.1:${var.ports.api}"

  kubeconfig = yamlencode({
    apiVersion      = "v1"
    kind            = "Config"
    current-context = "laptop"
    contexts        = [{ name = "laptop", context = { cluster = "laptop", user = "admin" } }]
    clusters = [{
      name    = "laptop"
      cluster = { server = local.server, certificate-authority-data = base64encode(tls_self_signed_cert.ca.cert_pem) }
    }]
    users = [{
      name = "admin"
      user = {
        client-certificate-data = base64encode(tls_locally_signed_cert.leaf["admin"].cert_pem)
        client-key-data         = base64encode(tls_private_key.leaf["admin"].private_key_pem)
      }
    }]
  })
}

resource "local_sensitive_file" "pki" {
  for_each = {
    "ca.crt"              = tls_self_signed_cert.ca.cert_pem
    "server.crt"          = tls_locally_signed_cert.leaf["server"].cert_pem
    "server.key"          = tls_private_key.leaf["server"].private_key_pem
    "service-account.key" = tls_private_key.service_accounts.private_key_pem
    "kubeconfig"          = local.kubeconfig
  }

  filename             = "${local.dir}/${each.key}"
  content              = each.value
  file_permission      = "0600"
  directory_permission = "0700"
}

resource "terraform_data" "control_plane" {
  triggers_replace = { dir = local.dir, ports = var.ports }
  depends_on       = [local_sensitive_file.pki]

  provisioner "local-exec" {
    command     = "./control-plane.sh create"
    working_dir = path.module
    environment = {
      DATA_DIR       = local.dir
      API_PORT       = var.ports.api
      ETCD_PORT      = var.ports.etcd
      ETCD_PEER_PORT = var.ports.etcd_peer
    }
  }

  provisioner "local-exec" {
    when        = destroy
    command     = "./control-plane.sh destroy"
    working_dir = path.module
    environment = { DATA_DIR = self.triggers_replace.dir }
  }
}

output "server" {
  value = local.server
}

output "kubeconfig" {
  value      = local.kubeconfig
  sensitive  = true
  depends_on = [terraform_data.control_plane]
}
