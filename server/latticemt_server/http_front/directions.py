"""The language pairs on offer, and the domain and model that a pair chooses."""

from collections.abc import Sequence

from latticemt.models.languages import Languages
from latticemt.text.languages import base_language, is_same_language, script_and_region, standard_tag, tag_of
from latticemt_client.errors import LanguageError, quote
from latticemt_server.calls import RequestOptions
from latticemt_server.config import ModelConfig
from latticemt_server.domains import Domains

_LISTED, _LONGEST_CODE = 12, 64


def language_tag(code: str) -> str:
    """The standard tag for a tool's code, such as `EN-US` or `deu`. Raises `LanguageError`."""
    if len(code) > _LONGEST_CODE or not (tag := standard_tag(tag_of(code))):
        raise LanguageError(f"{quote(code)} is no language; give a code such as de or pt-BR")
    return tag


def _pairs_of(model: ModelConfig, languages: Languages) -> list[tuple[str, str]]:
    sources, targets = languages.codes()
    pairs = list(languages.prompts) or [
        (source, target)
        for source in sources or [model.source_lang]
        for target in targets or [model.target_lang]
    ]
    pairs.sort(key=lambda pair: base_language(pair[0]) != base_language(model.source_lang))
    tagged = ((standard_tag(source), standard_tag(target)) for source, target in pairs if source and target)
    return [(source, target) for source, target in tagged if source and target and source != target]


class Directions:
    """The pairs of the domains and the models.

    Each method takes the `domain` that a call names: empty for any, and None for the models alone.
    """

    def __init__(self, models: Sequence[tuple[ModelConfig, Languages]], domains: Domains) -> None:
        self._domains = domains
        self._models: dict[str, dict[str, list[str]]] = {}
        """Each model's targets, and their sources."""
        for model, languages in models:
            targets = self._models[model.name] = {}
            for source, target in _pairs_of(model, languages):
                targets.setdefault(target, []).append(source)

    def _domain_pairs(self, domain: str | None) -> dict[str, tuple[str, str]]:
        return {
            name: (language_tag(each.manifest.source_lang), language_tag(each.manifest.target_lang))
            for name, each in self._domains.current.items()
            if domain in ("", name)
        }

    def pairs(self, domain: str | None) -> list[tuple[str, str]]:
        """The domains' first."""
        of_models = (
            (source, target)
            for targets in self._models.values()
            for target, sources in targets.items()
            for source in sources
        )
        return list(dict.fromkeys((*self._domain_pairs(domain).values(), *of_models)))

    def sources(self, domain: str | None, target: str) -> list[str]:
        """The languages that can be translated into `target`, the likeliest first."""
        found = [own for own, into in self._domain_pairs(domain).values() if is_same_language(into, target)]
        return list(
            dict.fromkeys(found + [each for name in self._models for each in self._into(name, target)])
        )

    def _into(self, model: str, target: str) -> list[str]:
        targets = self._models[model].items()
        return [each for into, sources in targets if is_same_language(into, target) for each in sources]

    def domains(self, domain: str | None, source: str, target: str, in_any_region: bool = True) -> list[str]:
        """Those for a pair, with the target's very region first. An empty `source` stands for any."""
        pairs = self._domain_pairs(domain)
        names = (
            name
            for name, (own, into) in pairs.items()
            if is_same_language(into, target) and (not source or is_same_language(own, source))
        )
        differs = {name: script_and_region(pairs[name][1]) != script_and_region(target) for name in names}
        return sorted(
            (name for name in differs if in_any_region or not differs[name]), key=differs.__getitem__
        )

    def choose(self, domain: str | None, source: str, target: str) -> RequestOptions:
        """The first domain for a pair, if any, and the first model. Raises `LanguageError`."""
        models = (
            name
            for name in self._models
            if any(is_same_language(each, source) for each in self._into(name, target))
        )
        model, name = next(models, ""), next(iter(self.domains(domain, source, target)), "")
        if not model and not name:
            raise self.lacking(domain, f"{source} into {target}")
        return RequestOptions(model, source, target, name)

    def lacking(self, domain: str | None, what: str) -> LanguageError:
        pairs = [f"{source} into {target}" for source, target in self.pairs(domain)]
        listed = ", ".join(pairs[:_LISTED]) + f" and {len(pairs) - _LISTED:,} more" * (len(pairs) > _LISTED)
        remedy = f"it translates {listed}" if pairs else "start it with --source-lang and --target-lang"
        return LanguageError(f"the server does not translate {what}; {remedy}")
