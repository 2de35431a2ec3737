"""Translates four messages about Git with the model alone, the lattice alone, and both together.

The lattices are made up, in Moses's format. Like real ones, they know the terms but not the grammar.
"""

from pathlib import Path

from latticemt import Translator

source, lattices = Path(__file__).with_name("git.en"), Path(__file__).with_name("git.graph")
model, no_model = Translator("google-t5/t5-small", "en", "de"), Translator("none", "en", "de")
systems = {
    "model alone": model.translate_files(source),
    "lattice alone": no_model.translate_files(source, lattices),
    "together": model.translate_files(source, lattices),
}
for line in source.read_text(encoding="utf-8").splitlines():
    print(line)
    for name, results in systems.items():
        print(f"  {name + ':':15}{next(results).text}")
