"""The dialect of a lattice file: its format, and the options that hold for all its lattices."""

from dataclasses import KW_ONLY, dataclass, field

from latticemt_client.files.opening import FileError

FORMATS = ("moses", "hypergraph", "nbest", "fst", "fst-text", "plf", "json", "alternatives")

CHOICES = {
    "format": FORMATS,
    "fst_kind": ("acceptor", "transducer"),
    "labels": ("words", "ids"),
    "plf_values": ("probabilities", "logs"),
    "bars": ("factors", "phrases", "text"),
    "pieces": ("bpe", "sentencepiece", "none"),
}
_MOST_FACTORS = 100


@dataclass(frozen=True)
class Dialect:
    """How to read a lattice file. What is left empty is settled from the file, where that shows it."""

    format: str = ""
    _: KW_ONLY
    weights: bytes = field(default=b"", repr=False)
    """The content of a file of feature weights, for a hypergraph or PLF."""
    symbols: bytes = field(default=b"", repr=False)
    """The content of an OpenFST symbol table."""
    fst_kind: str = ""
    labels: str = ""
    """Whether the labels of OpenFST text are `words` or `ids`."""
    plf_values: str = ""
    bars: str = ""
    """Whether `a|b` is a word's `factors`, two words of a `phrases` label, or `text`."""
    factor: int = 0
    """Which factor is the word, from 0."""
    factor_delimiter: str = ""
    """If it is not `|`."""
    source_factors: int = 0
    """The factors of a source word in an extended search graph."""
    pieces: str = ""

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            value = getattr(self, name).lower()
            if value and value not in choices:
                flag = name.replace("_", "-")
                raise FileError(f"--{flag} cannot be {value[:40]!r}; use one of: {', '.join(choices)}")
            object.__setattr__(self, name, value)
        if not (isinstance(self.weights, bytes) and isinstance(self.symbols, bytes)):
            raise TypeError("weights and symbols are a file's bytes, such as Path(name).read_bytes()")
        if not (0 <= self.factor < _MOST_FACTORS and 0 <= self.source_factors < _MOST_FACTORS):
            raise FileError(f"--factor and --source-factors must be from 0 to {_MOST_FACTORS - 1}")
        if len(self.factor_delimiter) > 8 or any(map(str.isspace, self.factor_delimiter)):
            raise FileError("--factor-delimiter must have at most 8 characters, and no space")


UNSETTLED = Dialect()
