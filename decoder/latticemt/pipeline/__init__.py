"""What happens to a segment: memory, draft, lattice, search, check and retry.

Each stage is a generator that yields the searches that it needs. The `engine` runs those of many segments
together. Start with `request.prepare`.
"""
