"""A model's metadata, which is light to import and can cross processes."""

from dataclasses import dataclass

from latticemt.models.languages import Languages
from latticemt_client.errors import SettingsError

NO_MODEL = "none"


@dataclass(frozen=True)
class Description:
    """A loaded model's name, family, precision, device, length limit and languages."""

    name: str
    family: str
    dtype: str
    device: str
    max_tokens: int
    languages: Languages
    slow_paths: tuple[str, ...] = ()
    """A line for each of a GPU's fast paths that failed its check at warm-up."""


NO_DESCRIPTION = Description(NO_MODEL, NO_MODEL, "", "cpu", 2**31 - 1, Languages())


def check_scores(model: Description) -> None:
    if model.family == NO_MODEL:
        raise SettingsError("the model 'none' gives no scores; name another model")
