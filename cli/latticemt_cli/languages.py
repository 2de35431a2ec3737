"""Several target languages in one run: the options of each, and the one connection that they share."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from latticemt_cli.default_models import default_models
from latticemt_cli.groups import group, option
from latticemt_cli.options import ADAPTER_HELP, MODEL_HELP, Machine, ModelChoice, Remote, connected
from latticemt_client.errors import SettingsError, quote

if TYPE_CHECKING:
    from latticemt_client import Client, Result


def with_language(template: str, language: str) -> str:
    if "{lang}" not in template:
        return template
    from latticemt.formats.locales import expanded

    return expanded(template, language)


@group("Model")
class ModelChoices:
    """The options of `ModelChoice`, for any number of target languages."""

    model: str = option("", MODEL_HELP)
    source_lang: str = option("", "Such as en.")
    target_lang: list[str] | None = option(
        None, "Such as de. Repeat it for more, with {lang} in --out, --domain and --glossary."
    )
    domain: str = option("", "A folder that train wrote; with --server, one of its domains.")
    glossary: str = option(
        "", "Terms that the translations must use: CSV, TSV, a spreadsheet or TBX.", metavar="FILE"
    )
    adapter: str = option("", ADAPTER_HELP, metavar="DOMAIN")

    def choices(self) -> list[ModelChoice]:
        """One for each target language."""
        templates = self.domain, self.glossary, self.adapter
        languages = list(dict.fromkeys(self.target_lang or [""]))
        if any("," in each for each in languages):
            raise SettingsError(
                f"{quote(max(languages, key=len))} is no language; repeat --target-lang for each"
            )
        if len(languages) > 1 and self.domain and "{lang}" not in self.domain:
            raise SettingsError("a domain has one target language; put {lang} in --domain")
        return [
            ModelChoice(self.model, self.source_lang, each, *(with_language(own, each) for own in templates))
            for each in languages
        ]


class Connection(ExitStack):
    """A client for all of a run's languages. It is made at first need, so that a model loads at most once."""

    def __init__(
        self, choices: Sequence[ModelChoice], machine: Machine, remote: Remote, is_small: bool = False
    ) -> None:
        super().__init__()
        self._choices, self._domains = choices, [name for each in choices for name in each.domains]
        self._machine, self.remote, self._is_small = machine, remote, is_small
        self._client: Client | None = None

    def translate_many(self, choice: ModelChoice, items: Iterable[Any], **options: Any) -> Generator[Result]:
        """`Client.translate_many`, with the default model for `choice` if it names none."""
        options["model"] = self._model(choice)
        return self._connected(choice).translate_many(items, **options)

    def _model(self, choice: ModelChoice) -> str:
        if choice.model or self.remote.server:
            return choice.model
        return default_models(choice.domains[:1], choice.source_lang, choice.target_lang)[0]

    def _connected(self, choice: ModelChoice) -> Client:
        if self._client is None:
            languages = choice.source_lang, choice.target_lang
            others = (
                replace(choice, target_lang=each.target_lang, domain=each.domain, adapter=each.adapter)
                for each in self._choices
            )
            models = list(map(self._model, (choice, *(each for each in others if each.target_lang))))
            self._client = self.enter_context(
                connected(models, self._domains, *languages, self._machine, self.remote, self._is_small)
            )
        return self._client
