"""The largest inputs that are taken. `latticemt_client.files` has the limit on a lattice's bytes."""

MAX_ARCS = 5_000_000
FOREST_ARCS = 50_000
"""A forest is expanded, its best derivations first, until its lattice has this many arcs."""
MAX_BEAM = 10_000
MAX_NBEST = 1_000
MAX_EXCERPT_ARCS = 500
MAX_CHARACTERS = 100_000
"""The longest source segment or text to score."""
MAX_SENTENCE_CHARACTERS = 10_000
"""The longest sentence of a segment that has no lattice."""
MAX_HELD_ROWS = 50_000
"""The most token prefixes whose attention state one search may hold."""
