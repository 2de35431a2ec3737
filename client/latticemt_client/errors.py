"""The errors that the client raises, and that a failed item's result holds."""


class ClientError(Exception):
    """Base of every error below."""


class UnavailableError(ClientError):
    """The server cannot be reached, or stayed away for longer than the client retries."""


class OverloadedError(ClientError):
    """The server's queue stayed full for longer than the client retries."""


class TooLargeError(ClientError):
    """A message or an item is past a limit. Sending it again cannot help."""


class InvalidRequestError(ClientError):
    """A setting or a language cannot be used."""


class UnknownModelError(InvalidRequestError):
    """The server has no model or domain of that name."""


class AuthenticationError(ClientError):
    """The API key is missing or wrong."""


class DeadlineError(ClientError):
    """The call's timeout ran out."""


class LatticeError(ClientError):
    """A lattice is malformed, cyclic or has no complete path."""


class GuaranteeError(ClientError):
    """A source's tags are unbalanced, or no translation keeps its placeholders, tags and terms."""


class ServerError(ClientError):
    """A fault in the server."""
