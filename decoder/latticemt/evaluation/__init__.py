"""Measuring translations against references, and choosing settings by them."""
