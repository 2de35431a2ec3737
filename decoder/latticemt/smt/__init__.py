"""A phrase-based system, trained from past translations, that builds each sentence's lattice."""
