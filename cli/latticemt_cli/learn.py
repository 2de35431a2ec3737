"""`latticemt learn`: adds corrections to a domain, or takes pairs out of it."""

from collections.abc import Sequence
from typing import Annotated

import typer

from latticemt_cli.groups import path_option
from latticemt_cli.options import Remote
from latticemt_cli.output import complain
from latticemt_client.corrections import ADAPTER_MAY_HOLD, Correction, Learnt
from latticemt_client.errors import DomainError, SettingsError, UnknownModelError, quote


def _languages(domain: str, remote: Remote) -> tuple[str, str]:
    if not remote.server:
        from latticemt.domains.manifest import read_manifest

        return read_manifest(domain).languages("", "")
    with remote.client() as client:
        served = {each.name: (each.source_lang, each.target_lang) for each in client.info().domains}
    if domain not in served:
        remedy = f"use one of: {', '.join(served)}" if served else "start it with --domain and --learn"
        raise UnknownModelError(f"the server has no domain {quote(domain)}; {remedy}")
    return served[domain]


def _locally(folder: str, pairs: Sequence[Correction], forget: bool) -> Learnt:
    if forget:
        from latticemt.domains import forgetting

        return forgetting.forget(folder, pairs, complain=complain)
    from latticemt.domains.corrections.learner import Learner

    return Learner(folder, complain).learn(pairs)


def _fold(folder: str) -> None:
    from latticemt.domains.corrections.learner import Learner

    if Learner(folder, lambda _: None).needs_folding():
        from latticemt.domains.folding import fold

        complain("the pairs are on disk and in use; folding the corrections into the index")
        try:
            fold(folder, lambda _: None)
        except DomainError as error:
            complain(str(error))


def learn(
    *,
    domain: Annotated[
        str,
        typer.Option(help="A folder that train wrote; with --server, one of its domains.", metavar="FOLDER"),
    ],
    corpus: Annotated[
        list[str] | None,
        path_option("A file or folder of the kinds that train takes. Repeat it; the first wins."),
    ] = None,
    parallel: Annotated[
        list[tuple[str, str]] | None,
        typer.Option(
            help="String files or folders, paired by key; or text files, line by line.", metavar="SRC TGT"
        ),
    ] = None,
    mix_variants: Annotated[
        bool, typer.Option("--mix-variants", help="Take every regional variant of the target language.")
    ] = False,
    forget: Annotated[
        bool,
        typer.Option("--forget", help="Take the pairs out of the domain, also those that train gave it."),
    ] = False,
    remote: Remote,
) -> None:
    """Add corrections to a domain. They are on disk, and in use, when this ends."""
    from latticemt.formats.memories.reading import gather

    if not corpus and not parallel:
        raise SettingsError("give the pairs with --corpus, or with --parallel")
    gathered = gather(
        corpus or (), parallel or (), *_languages(domain, remote), mix_variants, keep_faulty=True
    )
    ordered = sorted(gathered.pairs, key=lambda pair: (-pair.rank, pair.time))  # the last one learnt wins
    pairs = [Correction(each.source, each.target, each.context, form=each.form) for each in ordered]
    if remote.server:
        with remote.client() as client:
            done = (client.forget if forget else client.learn)(pairs, domain=domain)
            if forget and any(each.adapted_model for each in client.info().domains if each.name == domain):
                complain(ADAPTER_MAY_HOLD)
    else:
        done = _locally(domain, pairs, forget)
    for position, cause in done.refused:
        complain(f"refused {quote(pairs[position].source or pairs[position].target)}: {cause}")
    outcome = f"forgot {done.forgotten:,} stored pairs" if forget else f"learnt {done.learnt:,} pairs"
    print(f"{outcome}, refused {len(done.refused):,}, and skipped {gathered.skipped.total():,}")
    for reason, count in gathered.skipped.most_common():
        print(f"  {count:,} {reason}")
    print(f"{domain} is at version {done.domain_version}", flush=True)
    if not (remote.server or forget):
        _fold(domain)
    if done.refused:
        raise typer.Exit(1)
