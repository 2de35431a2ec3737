"""The errors of the library and the client. Each message names the cause and, if there is one, the remedy."""


class LatticeMTError(Exception):
    """The base of every error below."""


class ModelError(LatticeMTError):
    """A model cannot be found or loaded."""


class DomainError(LatticeMTError):
    """A domain cannot be trained, written or loaded."""


class ClientError(LatticeMTError):
    """The base of the errors that end a call, or fail one of its items."""


class DomainWriteError(ClientError, DomainError):
    """A server does not learn for a domain, or cannot write into its folder."""


class LatticeError(ClientError):
    """A lattice is malformed, cyclic or has no complete path."""


class LabelError(LatticeError):
    """Text lacks the lemmas and tags that are needed, or has them where raw text is."""

    def __init__(self, message: str, offset: int = 0) -> None:
        """`offset` counts the sentence's lines before the fault."""
        super().__init__(message)
        self.offset = offset


class GuaranteeError(ClientError):
    """No translation keeps the source's placeholders, tags and terms."""


class TooLargeError(ClientError):
    """An input is past a limit of the model, the library or the server. Trying again cannot help."""


class InvalidRequestError(ClientError):
    """A setting, a language or a name cannot be used."""


class SettingsError(InvalidRequestError):
    """A setting has a value that cannot be used."""


class LanguageError(InvalidRequestError):
    """A model or a domain lacks a language, or needs to be told one."""


class UnknownModelError(InvalidRequestError):
    """The server has no model or domain of that name."""


class UnavailableError(ClientError):
    """The server cannot be reached, or stayed away for longer than the client retries."""


class OverloadedError(ClientError):
    """The server's queue stayed full for longer than the client retries."""


class AuthenticationError(ClientError):
    """The API key is missing or wrong, or may not teach."""


class DeadlineError(ClientError):
    """The call's timeout ran out."""


class ServerError(ClientError):
    """A fault in the server."""


def quote(text: str, width: int = 60) -> str:
    """`text` as it may stand in a one-line message: clipped, with control characters escaped."""
    return repr(text if len(text) <= width else text[:width] + "...")
