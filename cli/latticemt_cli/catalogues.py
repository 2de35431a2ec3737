"""`latticemt translate` for PO and XLIFF files."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from typing import Any

from latticemt_cli.options import Machine, ModelChoice, Remote
from latticemt_cli.output import complain, progress
from latticemt_client import Item, Result
from latticemt_client.errors import SettingsError


def pretranslate(
    source: str, out: str, choice: ModelChoice, options: dict[str, Any], machine: Machine, remote: Remote
) -> int:
    """Fill catalogues, and count the entries and files that failed. A model loads only if it is needed."""
    from latticemt.localisation.pretranslating import open_catalogues

    catalogues = open_catalogues(source, out)
    choice = choice.settled(remote, catalogues.source_lang, catalogues.target_lang)
    if not choice.target_lang:
        raise SettingsError(f"{source} names no one target language; give it with --target-lang")
    options = options | choice.options()
    with ExitStack() as stack:

        def translate(items: Sequence[Item]) -> Iterator[Result]:
            client = stack.enter_context(choice.connected(machine, remote))
            advance = stack.enter_context(progress(items.__len__))
            for result in stack.enter_context(closing(client.translate_many(items, **options))):
                advance()
                yield result

        report = catalogues.fill(translate, choice.source_lang, choice.target_lang, complain)
    print(
        f"entries: {report.from_memory:,} from memory, {report.by_machine:,} by machine, "
        f"{report.failed:,} failed, {report.already_translated:,} translated already"
        + (f"; {report.with_warnings:,} with warnings" if report.with_warnings else "")
    )
    counts = report.written, report.unchanged, report.skipped, report.broken
    files = dict(zip(("written", "unchanged", "skipped", "failed"), counts, strict=True))
    print("files: " + ", ".join(f"{count:,} {name}" for name, count in files.items() if count))
    return report.failed + report.broken
