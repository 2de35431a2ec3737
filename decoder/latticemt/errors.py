"""The errors that the library raises. Each message names the cause and, where there is one, the remedy."""


class LatticeMTError(Exception):
    """Base of every error below."""


class LatticeError(LatticeMTError):
    """A lattice is malformed, cyclic or has no complete path."""


class LimitError(LatticeMTError):
    """An input is past a limit of the model or of this library."""


class GuaranteeError(LatticeMTError):
    """A source's tags are unbalanced, or no translation keeps its placeholders, tags and terms."""


class SettingsError(LatticeMTError):
    """A setting has a value that cannot be used."""


class ModelError(LatticeMTError):
    """A model cannot be found or loaded."""


class DomainError(LatticeMTError):
    """A domain cannot be trained, written or loaded."""


class LabelError(LatticeMTError):
    """Text lacks the lemmas and tags that are needed, or has them where raw text is."""

    def __init__(self, message: str, offset: int = 0) -> None:
        """`offset` counts the sentence's lines before the fault."""
        super().__init__(message)
        self.offset = offset


class LanguageError(LatticeMTError):
    """A model lacks a language, or needs to be told one."""


def quote(text: str, width: int = 60) -> str:
    """`text` as it may stand in a one-line message: clipped, with control characters escaped."""
    return repr(text if len(text) <= width else text[:width] + "...")
