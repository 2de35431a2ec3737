"""Lattices: their arrays, formats and operations."""
