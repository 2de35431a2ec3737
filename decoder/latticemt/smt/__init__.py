"""Statistical machine translation: the phrase-based model that builds a sentence's lattice."""
