resource "aws_iam_role" "this" {
  for_each = { eks = "control-plane", ec2 = "nodes" }

  name = "${var.name}-${each.value}"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "${each.key}.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "this" {
  for_each = {
    AmazonEKSClusterPolicy             = "eks"
    AmazonEKSWorkerNodePolicy          = "ec2"
    AmazonEKS_CNI_Policy               = "ec2"
    AmazonEC2ContainerRegistryReadOnly = "ec2"
  }

  role       = aws_iam_role.this[each.value].name
  policy_arn = "arn:aws:iam::aws:policy/${each.key}"
}
