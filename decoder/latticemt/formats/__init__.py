"""The readers and writers of translation memories, catalogues and glossaries."""
