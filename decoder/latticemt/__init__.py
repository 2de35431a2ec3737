"""Neural translation along lattices. Start with `Translator`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from latticemt.settings import Settings
from latticemt.smt.twostep.design import TwoStep
from latticemt_client.builder import LatticeBuilder, combine_outputs
from latticemt_client.corrections import Correction, Learnt, Refusal
from latticemt_client.errors import (
    DomainError,
    GuaranteeError,
    LabelError,
    LanguageError,
    LatticeError,
    LatticeMTError,
    ModelError,
    SettingsError,
    TooLargeError,
)
from latticemt_client.files import Dialect, FileError, Payload
from latticemt_client.items import Item, Lattice, Term
from latticemt_client.results import Arc, Hypothesis, LatticeExcerpt, LatticeSize, Result, Stack, StoredPair

if TYPE_CHECKING:
    from latticemt.constraints.terms.matching import Glossary
    from latticemt.domains.exporting import export
    from latticemt.formats.glossaries.reading import read_glossary
    from latticemt.lattice.reading import read_lattices
    from latticemt.lattice.writing import write_lattices
    from latticemt.localisation.approving import approve
    from latticemt.localisation.pretranslating import check_catalogues
    from latticemt.training import train
    from latticemt.translator import Translator

__version__ = "0.1.0"
__all__ = [
    "Arc",
    "Correction",
    "Dialect",
    "DomainError",
    "FileError",
    "Glossary",
    "GuaranteeError",
    "Hypothesis",
    "Item",
    "LabelError",
    "LanguageError",
    "Lattice",
    "LatticeBuilder",
    "LatticeError",
    "LatticeExcerpt",
    "LatticeMTError",
    "LatticeSize",
    "Learnt",
    "ModelError",
    "Payload",
    "Refusal",
    "Result",
    "Settings",
    "SettingsError",
    "Stack",
    "StoredPair",
    "Term",
    "TooLargeError",
    "Translator",
    "TwoStep",
    "approve",
    "check_catalogues",
    "combine_outputs",
    "export",
    "read_glossary",
    "read_lattices",
    "train",
    "write_lattices",
]

_SLOW_TO_IMPORT = {
    "approve": "localisation.approving",
    "check_catalogues": "localisation.pretranslating",
    "export": "domains.exporting",
    "Glossary": "constraints.terms.matching",
    "read_glossary": "formats.glossaries.reading",
    "read_lattices": "lattice.reading",
    "Translator": "translator",
    "train": "training",
    "write_lattices": "lattice.writing",
}


def __getattr__(name: str) -> Any:
    if name not in _SLOW_TO_IMPORT:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_SLOW_TO_IMPORT[name]}"), name)
