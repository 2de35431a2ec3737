"""Domains: a memory of past translations with the system trained on it, as a folder."""
