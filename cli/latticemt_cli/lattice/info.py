"""`latticemt lattice info`: the statistics of lattices, and their oracle BLEU."""

import json
from collections import Counter
from functools import partial
from typing import Annotated, Any

import typer

from latticemt_cli.groups import file_option
from latticemt_cli.lattice.inputs import Failures, File, Origin, TextOptions, readers
from latticemt_cli.options import Formats
from latticemt_client.files import FileError, read_lines

_ROW = "{:>8}  {:>9}  {:>9}  {:>8}  {:>10}  {:>8}  {:>11}"
_EXACT_DIGITS = 6


def _paths(log10: float) -> str:
    return f"{10**log10:.0f}" if log10 < _EXACT_DIGITS else f"{10 ** (log10 % 1):.1f}e{log10 // 1:.0f}"


def info(
    file: File = None,
    *,
    reference: Annotated[str | None, file_option("Translations, one a line, for the oracle BLEU.")] = None,
    prune: Annotated[float | None, typer.Option(help="Prune each lattice first.")] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print an object a line; the last has the totals.")
    ] = False,
    text: TextOptions,
    origin: Origin,
    formats: Formats,
) -> None:
    """Print each lattice's size, paths and density (its words for each word of its best path), and totals."""
    from latticemt.lattice.arrays import EMPTY
    from latticemt.lattice.measures import measure
    from latticemt.lattice.oracle import finisher, oracle
    from latticemt.text.languages import base_language

    references = None if reference is None else list(read_lines(reference))
    failures, sums, count = Failures(), Counter[str](), 0
    texts: dict[str, list[str]] = {"best_path_bleu": [], "oracle_bleu": []}
    for count, (source, reader) in enumerate(readers(file, origin, formats), 1):
        if count == 1 and not as_json:
            print(_ROW.format("sentence", "states", "arcs", "epsilons", "paths", "density", "best score"))
        lattice = failures.read(count - 1, reader, prune)
        if lattice is not None:
            found = measure(lattice)
            density = found.words / max(1, found.best_path_words)
            sums.update({name: value for name, value in found._asdict().items() if isinstance(value, int)})
            sums["empty"] += lattice.is_empty
            row = *found[:3], _paths(found.log10_paths), f"{density:.1f}", f"{found.best_score:.3f}"
            fields = {"sentence": count, **found._asdict(), "density": density}
            print(json.dumps(fields) if as_json else _ROW.format(count, *row))
        if references is not None and count <= len(references):
            lattice = lattice or EMPTY
            finish = finisher(lattice, base_language(text.target_lang), source or "", text.tokenized)
            texts["best_path_bleu"].append(finish(lattice.best_words()))
            texts["oracle_bleu"].append(oracle(lattice, [references[count - 1]], finish))
    totals: dict[str, Any] = {"lattices": count, "failed": failures.count}
    totals |= {name: sums[name] for name in ("empty", "states", "arcs")}
    totals["density"] = round(sums["words"] / max(1, sums["best_path_words"]), 1)
    if references is not None and len(references) != count:
        raise FileError(f"{reference} has {len(references)} lines for {count} lattices; give one for each")
    if references:
        from sacrebleu import corpus_bleu

        bleu = partial(corpus_bleu, references=[references], force=True)
        totals |= {name: round(bleu(each).score, 2) for name, each in texts.items()}
    shown = "".join(f"\n{name}: {value}" for name, value in totals.items())
    print(json.dumps(totals) if as_json else shown.replace("_", " ").replace("bleu", "BLEU"))
    failures.exit()
