terraform {
  required_version = ">= 1.10"

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.0"
    }
  }

  # The spec names the bucket and the key. The region comes from AWS_REGION.
  backend "s3" {
    use_lockfile = true
  }
}

variable "name" {
  type = string
}

variable "cidr" {
  type = string
}

variable "kubernetes_version" {
  type = string
}

variable "node_groups" {
  type = map(object({ instance_type = string, size = number }))
}

# Slipway sets this to the timeout of each attempt.
variable "slipway_timeout" {
  type    = string
  default = "40m"
}

output "endpoint" {
  value = aws_eks_cluster.this.endpoint
}

output "kubernetes_version" {
  value = aws_eks_cluster.this.version
}

output "bastion" {
  value = aws_instance.bastion.id
}
