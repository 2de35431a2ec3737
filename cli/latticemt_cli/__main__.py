"""The entry point of `python -m latticemt_cli`."""

from latticemt_cli.main import main

main()
