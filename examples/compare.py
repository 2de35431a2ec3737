"""Trains a domain from a small, made-up memory, and translates new sentences with and without it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from latticemt import Translator, train

MODEL, HERE = "google-t5/t5-small", Path(__file__).parent

with TemporaryDirectory() as domain:
    train(domain, "en", "de", corpora=[HERE / "git.po"])
    # In float32 every processor gives the same words. The default, int8, is rounded to suit the processor.
    systems = {
        "model alone": Translator(MODEL, "en", "de", dtype="float32"),
        "with the domain": Translator(MODEL, domain=domain, dtype="float32"),
    }
for line in (HERE / "new.en").read_text(encoding="utf-8").splitlines():
    print(line)
    for name, translator in systems.items():
        print(f"  {name + ':':17}{translator.translate(line).text}")
