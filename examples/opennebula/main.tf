terraform {
  required_providers {
    opennebula = {
      source  = "OpenNebula/opennebula"
      version = "~> 1.4, >= 1.4.1"
    }
  }

  backend "http" {}
}

variable "control_plane_template" {
  type = number
}

variable "worker_template" {
  type = number
}

variable "workers" {
  type = number
}

# Slipway sets this to the timeout of each attempt.
variable "slipway_timeout" {
  type    = string
  default = "20m"
}

resource "opennebula_virtual_network" "this" {
  name         = "kubernetes"
  type         = "bridge"
  bridge       = "br0"
  gateway      = "10.0.0.1"
  dns          = "10.0.0.1"
  network_mask = "255.255.255.0"
}

resource "opennebula_virtual_network_address_range" "this" {
  virtual_network_id = opennebula_virtual_network.this.id
  ar_type            = "IP4"
  ip4                = "10.0.0.10"
  size               = 100
}

resource "opennebula_virtual_machine" "control_plane" {
  name        = "control-plane"
  template_id = var.control_plane_template

  nic {
    network_id = opennebula_virtual_network_address_range.this.virtual_network_id
  }

  timeouts {
    create = var.slipway_timeout
  }
}

resource "opennebula_virtual_machine" "worker" {
  count = var.workers

  name        = "worker-${count.index}"
  template_id = var.worker_template
  context     = { CONTROL_PLANE = opennebula_virtual_machine.control_plane.ip }

  nic {
    network_id = opennebula_virtual_network_address_range.this.virtual_network_id
  }

  timeouts {
    create = var.slipway_timeout
  }
}

output "control_plane" {
  value = opennebula_virtual_machine.control_plane.ip
}
