# The workflows that Slipway writes follow its major tag. Every other action is pinned to a commit.
rules:
  unpinned-uses:
    config:
      policies:
        "OWNER/slipway": ref-pin
        "*": hash-pin
