"""Readers of glossary files: tables and TBX."""
