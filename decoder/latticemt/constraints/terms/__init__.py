"""Glossaries: reading their terms, and finding them in text."""
