"""Getting a model by name, without importing torch for the model `none`."""

from latticemt.models.description import NO_MODEL
from latticemt.models.model import Model, no_model


def open_model(name: str, dtype: str, device: str, threads: int) -> Model:
    if name == NO_MODEL:
        return no_model()
    from latticemt.models.loading import load

    return load(name, dtype, device, threads)
