"""Words, sentences and the spaces between them."""
