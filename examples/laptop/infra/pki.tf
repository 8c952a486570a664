locals {
  valid_hours = 24 * 365

  leaves = {
    # etcd and the API server both serve with it, and the API server also uses it as its client certificate for etcd.
    server = { group = null, addresses = ["127.0.0.1"], uses = ["server_auth", "client_auth"] }
    admin  = { group = "system:masters", addresses = null, uses = ["client_auth"] }
  }
}

resource "tls_private_key" "ca" {
  algorithm   = "ECDSA"
  ecdsa_curve = "P256"
}

resource "tls_self_signed_cert" "ca" {
  private_key_pem       = tls_private_key.ca.private_key_pem
  is_ca_certificate     = true
  validity_period_hours = local.valid_hours
  allowed_uses          = ["cert_signing", "digital_signature"]

  subject {
    common_name = "laptop-ca"
  }
}

resource "tls_private_key" "leaf" {
  for_each    = local.leaves
  algorithm   = "ECDSA"
  ecdsa_curve = "P256"
}

resource "tls_cert_request" "leaf" {
  for_each        = local.leaves
  private_key_pem = tls_private_key.leaf[each.key].private_key_pem
  ip_addresses    = each.value.addresses

  subject {
    common_name  = each.key
    organization = each.value.group
  }
}

resource "tls_locally_signed_cert" "leaf" {
  for_each              = local.leaves
  cert_request_pem      = tls_cert_request.leaf[each.key].cert_request_pem
  ca_private_key_pem    = tls_private_key.ca.private_key_pem
  ca_cert_pem           = tls_self_signed_cert.ca.cert_pem
  validity_period_hours = local.valid_hours
  allowed_uses          = concat(["digital_signature"], each.value.uses)
}

resource "tls_private_key" "service_accounts" {
  algorithm   = "ECDSA"
  ecdsa_curve = "P256"
}
