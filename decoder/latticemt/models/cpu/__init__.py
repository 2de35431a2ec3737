"""The CPU backend: the network's operations as numba kernels over prepacked weights."""
