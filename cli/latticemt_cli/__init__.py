"""The `latticemt` command. Each subcommand is one file, and imports heavy things only when it runs."""
