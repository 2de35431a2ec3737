"""Translating in two steps: into lemmas with a tag, and then into inflected forms."""
