"""What `evaluate` and `tune` share: the set, its lattices or domains, and the output."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from latticemt.formats.paths import is_catalogue
from latticemt.saving import write_file
from latticemt.settings import NO_ADAPTER
from latticemt_cli.groups import file_option, group, option
from latticemt_cli.options import ADAPTER_HELP, Formats, Machine, ModelChoice, Remote, connected, domains_with
from latticemt_cli.output import progress
from latticemt_client.errors import SettingsError, quote

if TYPE_CHECKING:
    from latticemt.evaluation.running import Runner
    from latticemt.evaluation.scoring import MetricSettings
    from latticemt.evaluation.sets import LatticeSource

_LANGUAGES = ("source_lang", "target_lang")
References = Annotated[
    list[str], file_option("The right translations, in the source's format. Repeat it for more.")
]
Source = Annotated[
    str, file_option("One sentence a line; or a catalogue, a string file or a folder of them.")
]
Adapter = Annotated[str, typer.Option(help=ADAPTER_HELP, metavar="DOMAIN")]
Json = Annotated[str | None, typer.Option("--json", help="Write all results as JSON.", metavar="FILE")]


@group("Text and scores")
class ScoringOptions:
    """The options that say what language a test set is in, and how it is scored."""

    source_lang: str = option("", "Such as en.")
    target_lang: str = option("", "Such as de.")
    tokenized: bool = option(False, "The source and the references are Moses-tokenized.", "--tokenized")
    lowercase: bool = option(False, "Score without regard to case.", "--lowercase")
    bleu_tokenizer: str = option("", "13a, intl, zh, char or none. Default: 13a, if the language has spaces.")

    def metrics(self) -> MetricSettings:
        from latticemt.evaluation.scoring import MetricSettings

        return MetricSettings(self.lowercase, self.bleu_tokenizer)


def read_candidates(
    source: str,
    references: Sequence[str],
    lattices: Sequence[str],
    domains: Sequence[str],
    formats: Formats,
    text: ScoringOptions,
    remote: Remote,
) -> list[LatticeSource]:
    from latticemt.evaluation.sets import Lattices, LatticeSource, Sentences

    if not lattices and not domains:
        raise SettingsError("give the sentences' lattices with --lattices, or a domain with --domain")
    choice = ModelChoice("", text.source_lang, text.target_lang, domains[0] if domains else "")
    choice = choice.settled(remote) if is_catalogue(source) else choice
    sentences = Sentences.read(source, references, (choice.source_lang, choice.target_lang))
    return [
        *(LatticeSource(path, sentences, Lattices(sentences, path, formats.dialect())) for path in lattices),
        *(LatticeSource(name, sentences, None, {"domain": name}) for name in domains),
    ]


@dataclass(frozen=True)
class EvaluationSetup:
    """A connected runner, with the models and the lattice sources to evaluate."""

    runner: Runner
    models: Sequence[str]
    candidates: Sequence[LatticeSource]
    """With their languages."""
    adapters: Mapping[str, Sequence[str]]
    """For each model, the domains whose adapters it is to take."""


@contextmanager
def evaluation_setup(
    models: Sequence[str],
    adapter: str,
    candidates: Sequence[LatticeSource],
    text: ScoringOptions,
    machine: Machine,
    remote: Remote,
) -> Iterator[EvaluationSetup]:
    """Connect, and try each model with each source, so that no fault of usage ends a long run."""
    from latticemt.evaluation.running import Runner

    domains = domains_with(adapter, [each.options["domain"] for each in candidates if each.options])
    with connected(models, domains, text.source_lang, text.target_lang, machine, remote) as client:
        info = client.info()
        models = models or [info.models[0].name]
        served = {each.name: each for each in info.domains}
        for name in set(domains) - served.keys():
            raise SettingsError(f"the server has no domain {quote(name)}; `latticemt info` lists them")
        model = next((each for each in info.models if each.name == models[0]), info.models[0])
        usual = model if model.target_lang or not domains else served[domains[0]]
        settled = []
        adapted = [each for each in domains if served[each].adapted_model and adapter != NO_ADAPTER]
        adapters = {name: [each for each in adapted if name == served[each].adapted_model] for name in models}
        if adapter not in ("", NO_ADAPTER):
            client.translate_batch([], model=served[adapter].adapted_model, adapter=adapter)
        for each in candidates:
            own = served.get(each.options.get("domain", ""), usual)
            languages = {key: getattr(text, key) or getattr(own, key) for key in _LANGUAGES}
            if not languages["target_lang"] and len(model.target_langs) == 1:
                languages["target_lang"] = model.target_langs[0]
            settled.append(replace(each, options=each.options | languages | {"tokenized": text.tokenized}))
            for name in models:
                for lender in (NO_ADAPTER, *adapters[name]):
                    client.translate_batch([], model=name, adapter=lender, **settled[-1].options)
        yield EvaluationSetup(Runner(client.translate_many, _watch), models, settled, adapters)


def _watch(name: str, count: int, results: Iterable[Any]) -> Iterator[Any]:
    with progress(lambda: count, name=name) as advance:
        for result in results:
            advance()
            yield result


def print_table(title: str, headings: Sequence[str], lines: Sequence[Sequence[str]], labels: int) -> None:
    """Print a table whose first `labels` columns are text, and the rest numbers."""
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text as Plain

    table = Table(title=title, title_justify="left", box=SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for at, heading in enumerate(headings):
        table.add_column(heading.replace(" ", "\n", 1), justify="left" if at < labels else "right")
    for line in lines:
        table.add_row(*map(Plain, line))
    Console(width=10_000).print(table, "")


def write_json(path: str | None, value: Any) -> None:
    if path:
        write_file([json.dumps(value, indent=1, ensure_ascii=False).encode(), b"\n"], path)
