"""Stack search under a constraint. The search knows no model family, and no lattice."""
