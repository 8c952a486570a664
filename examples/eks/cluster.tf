resource "aws_eks_cluster" "this" {
  name     = var.name
  version  = var.kubernetes_version
  role_arn = aws_iam_role.this["eks"].arn

  vpc_config {
    subnet_ids = [for subnet in aws_subnet.public : subnet.id]
  }

  timeouts {
    create = var.slipway_timeout
    update = var.slipway_timeout
  }

  depends_on = [aws_iam_role_policy_attachment.this]
}

resource "aws_eks_node_group" "this" {
  for_each = var.node_groups

  cluster_name    = aws_eks_cluster.this.name
  node_group_name = each.key
  version         = var.kubernetes_version
  node_role_arn   = aws_iam_role.this["ec2"].arn
  subnet_ids      = [for subnet in aws_subnet.public : subnet.id]
  instance_types  = [each.value.instance_type]

  scaling_config {
    min_size     = each.value.size
    desired_size = each.value.size
    max_size     = each.value.size + 1
  }

  timeouts {
    create = var.slipway_timeout
    update = var.slipway_timeout
  }

  # Nodes cannot join without outbound internet access.
  depends_on = [aws_route.internet]
}

data "aws_ssm_parameter" "linux" {
  name = "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64"
}

resource "aws_instance" "bastion" {
  ami           = data.aws_ssm_parameter.linux.insecure_value
  instance_type = "t3.micro"
  subnet_id     = aws_subnet.public["a"].id
  tags          = { Name = "${var.name}-bastion" }

  # A new image is not drift.
  lifecycle {
    ignore_changes = [ami]
  }
}
