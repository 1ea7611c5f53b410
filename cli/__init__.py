"""The `tfp-cas` command. It parses arguments and renders reports, and has no rule of its own."""
