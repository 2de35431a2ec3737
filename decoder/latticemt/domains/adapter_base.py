"""The check that an adapter is used with the model that it was trained on."""

from latticemt.domains.manifest import AdapterRecord, Manifest
from latticemt.models.revisions import commit_of
from latticemt_client.errors import SettingsError


def adapter_of(domain: str, manifest: Manifest) -> AdapterRecord:
    if not manifest.adapter:
        raise SettingsError(f"the domain {domain} has no adapter; train it with --adapt")
    return manifest.adapter


def _described(model: str, revision: str, weights: str) -> str:
    known = [f"{name} {each[:12]}" for name, each in (("revision", revision), ("weights", weights)) if each]
    return f"{model} ({', '.join(known)})" if known else model


def check_base(
    domain: str, adapter: AdapterRecord, model: str, weights: str, remedy: str = "give --adapter none"
) -> None:
    """Raise unless `weights`, the `weights_digest` of `model`, are those of the adapter's base model."""
    if weights != adapter.weights:
        raise SettingsError(
            f"the adapter of the domain {domain} is for "
            f"{_described(adapter.model, adapter.revision, adapter.weights)}, "
            f"and the model is {_described(model, commit_of(model), weights)}; "
            f"use that model, train again with --adapt, or {remedy}"
        )
