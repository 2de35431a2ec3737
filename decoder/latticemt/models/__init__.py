"""Neural scorers. A scorer prices the next tokens after a prefix, and knows nothing of lattices."""
