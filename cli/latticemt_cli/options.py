"""The option groups that several commands share, and the connection to a server that they describe."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from latticemt.settings import NO_ADAPTER, Settings, merge
from latticemt.settings_file import read_settings
from latticemt_cli.default_models import default_models
from latticemt_cli.groups import group, option
from latticemt_cli.output import complain
from latticemt_client.errors import SettingsError
from latticemt_client.files import FORMATS, Dialect, read_bytes

if TYPE_CHECKING:
    from latticemt_client import Client

MODEL_HELP = (
    "A hub name, a folder or A+B; with --server, one of its models. none: the lattice's best. "
    "Default: the domain's, or the one for the languages."
)
ADAPTER_HELP = "A domain whose adapter to use throughout, or none. Default: the domain's own, where it suits."


@group("Search")
class Tunable:
    """The search options that `tune` can choose."""

    settings: str | None = option(None, "A file that tune wrote. Options override it.", metavar="FILE")
    beam: int | None = option(None, "The most hypotheses in a stack. Default: 4.")
    margin: float | None = option(None, "Keep only hypotheses within this of a stack's best; inf for all.")
    lattice_weight: float | None = option(None, "Default: 8 for Moses's scores, 1 for log-probabilities.")
    length_bonus: float | None = option(None, "Added to the score for each token.")
    prune: float | None = option(None, "Drop arcs that lie on no path within this of the lattice's best.")
    fallback: bool | None = option(None, "Let the model's own words in where needed. Default: with a domain.")

    @cached_property
    def given(self) -> Settings:
        own = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "settings"}
        return merge(Settings(**own), read_settings(self.settings))

    def __post_init__(self) -> None:
        _ = self.given  # so that a fault shows before any work


@group("Search")
class SearchOptions(Tunable):
    """All search options: the tunable ones, and those that choose the kind of search and of output."""

    nbest: int = option(1, "Distinct translations of each sentence, for jsonl and nbest output.")
    rescore: int = option(0, "In place of a search, rank so many of the lattice's best by the model alone.")
    preset: str = option("", "paper: the search of Khayrallah et al. (2017).")
    tokenized: bool = option(
        False, "The source is Moses-tokenized; print the lattice's own tokens.", "--tokenized"
    )
    recase: str = option("", "Words that the model may capitalize: all, first or off. Default: as needed.")


@group("Lattice files (settled from the file where it shows them)")
class Formats:
    """The options that make the `Dialect` of a lattice file."""

    format: str = option("", f"{', '.join(FORMATS)}.")
    weights: str | None = option(
        None, "Feature weights, such as moses.ini, for a hypergraph.", metavar="FILE"
    )
    symbols: str | None = option(None, "OpenFST's symbol table.", metavar="FILE")
    fst_kind: str = option("", "For OpenFST text: acceptor or transducer.")
    labels: str = option("", "For OpenFST text: words or ids.")
    plf_values: str = option("", "probabilities or logs.")
    bars: str = option("", "What a|b is: factors, phrases or text.")
    factor: int = option(0, "Which factor is the word, from 0. Default: 0.")
    factor_delimiter: str = option("", "If it is not |.")
    source_factors: int = option(0, "The factors of a source word in an extended search graph.")
    pieces: str = option("", "Pieces of words: bpe, sentencepiece or none.")

    def dialect(self) -> Dialect:
        paths = {"weights": self.weights, "symbols": self.symbols}
        tables: dict[str, Any] = {name: read_bytes(path) if path else b"" for name, path in paths.items()}
        return Dialect(**vars(self) | tables)


@group("Server")
class Remote:
    """The options that say how to reach a server."""

    server: str = option("", "Call the server at this address.", metavar="HOST:PORT")
    api_key: str | None = option(None, "The server's API key.", envvar="LATTICEMT_API_KEY")
    tls: bool | None = option(None, "Default: on with a TLS file, or with a key for another machine.")
    tls_ca: str | None = option(None, "The authority that vouches for the server, in PEM.", metavar="FILE")
    tls_cert: str | None = option(None, "This client's certificate, for mutual TLS.", metavar="FILE")
    tls_key: str | None = option(None, "Its private key.", metavar="FILE")
    retry_seconds: float = option(60.0, "How long to try again when the server is busy or gone.", min=0)

    def client(self) -> Client:
        from latticemt_client import Client

        settings = {name: value for name, value in vars(self).items() if name != "server"}
        return Client(self.server or "localhost:50051", **settings)


def domains_with(adapter: str, domains: Sequence[str]) -> list[str]:
    """`domains`, after the one that `--adapter` names."""
    return list(dict.fromkeys([adapter, *domains] if adapter not in ("", NO_ADAPTER) else domains))


@group("Model")
class ModelChoice:
    """The options that choose a model, its languages, a domain and a glossary."""

    model: str = option("", MODEL_HELP)
    source_lang: str = option("", "Such as en.")
    target_lang: str = option("", "Such as de.")
    domain: str = option("", "A folder that train wrote; with --server, one of its domains.")

    glossary: str = option(
        "", "Terms that the translations must use: CSV, TSV, a spreadsheet or TBX.", metavar="FILE"
    )
    adapter: str = option("", ADAPTER_HELP, metavar="DOMAIN")

    @property
    def domains(self) -> list[str]:
        """Those that it needs, with the adapter's first."""
        return domains_with(self.adapter, [self.domain] if self.domain else [])

    def settled(self, remote: Remote, source_lang: str = "", target_lang: str = "") -> ModelChoice:
        """This choice with its languages: the options', else the domain's, these, or the server's."""
        own, usual = ("", ""), ("en", "")
        if remote.server:
            with remote.client() as client:
                info = client.info()
            served = {each.name: (each.source_lang, each.target_lang) for each in info.domains}
            own = served.get(self.domain or self.adapter, own)
            model = next((each for each in info.models if each.name == self.model), info.models[0])
            usual = model.source_lang or "en", model.target_lang
        elif self.domains:
            from latticemt.domains.manifest import read_manifest

            own = read_manifest(self.domains[-1]).languages("", "")
        given = self.source_lang, self.target_lang
        ranked = zip(given, own, (source_lang, target_lang), usual, strict=True)
        source, target = (next(filter(None, each), "") for each in ranked)
        return replace(self, source_lang=source, target_lang=target)

    def options(self, remote: Remote | None = None) -> dict[str, Any]:
        """The options of a client's call. With `remote`, the glossary's languages are settled first."""
        if not self.glossary:
            return vars(self) | {"glossary": None}
        from latticemt.formats.glossaries.reading import read_glossary

        own = self.settled(remote) if remote else self
        return vars(self) | {"glossary": read_glossary(self.glossary, own.source_lang, own.target_lang)}

    def connected(self, machine: Machine, remote: Remote) -> AbstractContextManager[Client]:
        models = [self.model] if self.model else []
        return connected(models, self.domains, self.source_lang, self.target_lang, machine, remote)


@group("Without a server")
class Machine:
    """The options of the private server that a command runs when it is given no `--server`."""

    prompt: str = option("", "The wording of a decoder-only model's prompt.", metavar="FILE")
    dtype: str = option("auto", "auto, float32, bfloat16 or int8.")
    device: str = option("auto", "auto, cpu, cuda or cuda:N.")
    workers: int | None = option(None, "Worker processes. Default: up to 12 a GPU, or one a core up to 4.")
    threads: int | None = option(None, "Threads in each worker. Default: its share of the cores.")


@contextmanager
def connected(
    models: Sequence[str],
    domains: Sequence[str],
    source_lang: str,
    target_lang: str,
    machine: Machine,
    remote: Remote,
    is_small: bool = False,
) -> Iterator[Client]:
    """A client of the server that was named, or else of one that runs for as long as it is needed.

    A job that `is_small` gets one worker, which is sooner ready than several.
    """
    if remote.server:
        for field in fields(machine):
            if getattr(machine, field.name) != field.default:
                raise SettingsError(f"--{field.name} is the server's to choose; give it to `latticemt serve`")
        with remote.client() as client:
            yield client
        return
    models = models or default_models(domains, source_lang, target_lang)
    from latticemt_server.config import Config, ModelConfig
    from latticemt_server.placement import cpu_fallback, place_here
    from latticemt_server.spawning import BRIEF_COMMAND, started_ahead

    if notice := cpu_fallback(machine.device):
        complain(notice)
    entries = [ModelConfig(name, "", source_lang, target_lang) for name in dict.fromkeys(models)]
    config = Config(models=entries, domains={name: name for name in domains}, **vars(machine))
    places = place_here(config)
    if is_small and not machine.workers:
        config = replace(config, workers=1, threads=places[0].threads)
    with started_ahead(BRIEF_COMMAND, config.workers or len(places)):  # they import while this process does
        from latticemt_client import Client
        from latticemt_server.background import private_server

        with private_server(config, BRIEF_COMMAND) as address, Client(address) as client:
            yield client
