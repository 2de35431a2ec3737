"""The fast path on a GPU: CUDA graphs over a fixed KV cache, and attention that reads it in place."""
