name: network
stages:
  - name: network
    terragrunt:
      dir: network
      roles: { network: [terraform_data.network] }
