"""JSON Schemas for every file that tfp-cas reads, and for every `--json` document. `generate` writes them."""
