"""`latticemt lattice best`: each lattice's best paths, with no model."""

from typing import Annotated

import typer

from latticemt.settings import Settings
from latticemt_cli.lattice.inputs import Failures, File, Origin, TextOptions, readers
from latticemt_cli.options import Formats
from latticemt_cli.output import OutputFormat, render, warn
from latticemt_client.errors import LatticeMTError
from latticemt_client.results import Hypothesis, Result

_NO_SOURCE = "x"
"""Any source with no symbols leaves spacing to the rules of the language."""


def best(
    file: File = None,
    *,
    nbest: Annotated[int, typer.Option(help="Distinct texts for each sentence.")] = 1,
    output_format: Annotated[
        OutputFormat | None, typer.Option(case_sensitive=False, help="Default: text, or nbest with --nbest.")
    ] = None,
    text: TextOptions,
    origin: Origin,
    formats: Formats,
) -> None:
    """Print each lattice's own best path, as `translate --model none` does."""
    from latticemt import Translator

    format = output_format or (OutputFormat.NBEST if nbest > 1 else OutputFormat.TEXT)
    settings = Settings(nbest=nbest, tokenized=text.tokenized, text_only=format == OutputFormat.TEXT)
    translator = Translator("none", text.source_lang, text.target_lang, domain=origin.domain or None)
    failures = Failures()
    for index, (source, reader) in enumerate(readers(file, origin, formats, translator.domain)):
        try:
            lattice = None if origin.domain else reader()
            if source is None and lattice and lattice.is_empty:
                result = Result([Hypothesis("")])
            else:
                segment = _NO_SOURCE if source is None else source
                result = translator.translate(segment, lattice, **vars(settings))
        except LatticeMTError as error:
            failures.add(index, error)
            result = Result(error=error)
        warn(f"sentence {index + 1}", result)
        print(render(result, index, format))
    failures.exit()
