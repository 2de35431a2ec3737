"""Generated from `proto/` by `scripts/stubs`."""
