"""Hierarchical translation: synchronous rules with gaps, and a chart decoder."""
