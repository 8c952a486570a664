stages:
  - name: cluster
    terragrunt:
      dir: "{cluster}/cluster"
      roles:
        control-plane: [terraform_data.control_plane]
        node-group: ["terraform_data.node_group*"]
