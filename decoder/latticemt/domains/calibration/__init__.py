"""Confidence: the features of a translation, and the regressions that make a probability of them."""
