name: opennebula
env:
  OPENNEBULA_ENDPOINT: https://one.example.com:2633/RPC2
stages:
  - name: machines
    terraform:
      backendConfig:
        address: https://state.example.com/opennebula
        # Without these, the http backend takes no lock.
        lock_address: https://state.example.com/opennebula/lock
        unlock_address: https://state.example.com/opennebula/lock
      vars:
        control_plane_template: 10
        worker_template: 11
        workers: 3
      # A VM's type does not say what it is for.
      roles:
        control-plane: ["opennebula_virtual_machine.control_plane"]
        node-group: ["opennebula_virtual_machine.worker[*]"]
    ready:
      - http: https://cluster.example.com/healthz
