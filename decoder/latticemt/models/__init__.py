"""Neural translation models, which score the next tokens after a prefix and know nothing of lattices."""
