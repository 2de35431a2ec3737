"""Training a model's low-rank adapter on a domain's pairs, and tuning the search for it."""
