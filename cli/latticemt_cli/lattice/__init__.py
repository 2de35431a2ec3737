"""`latticemt lattice`: its subcommands, one a file."""
