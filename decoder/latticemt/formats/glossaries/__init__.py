"""Readers of glossary files: CSV, TSV and TBX."""
