"""The report of an adapter's training, and its usual time. This is light to import."""

from typing import NamedTuple

MINUTES = 23.0


class AdapterReport(NamedTuple):
    """What adapting did, and what it measured on pairs that neither the domain nor the model had seen."""

    epochs: float
    seconds: float
    """Of training, in this run and in those that it went on from."""
    was_resumed: bool
    loss_before: float
    loss_after: float
    """In nats a token."""
    sentences: int
    """How many held-out ones the search was tuned on. With 0, the time was up, and there is no BLEU."""
    bleu_before: float
    bleu_after: float
    is_used: bool
    """If the domain did better without the adapter, that is used only where a call names it."""
