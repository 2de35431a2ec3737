"""`latticemt translate` for catalogues and string files."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from latticemt_cli.languages import Connection
from latticemt_cli.options import ModelChoice, Remote
from latticemt_cli.output import complain, progress
from latticemt_client import Item, Result
from latticemt_client.errors import SettingsError

if TYPE_CHECKING:
    from latticemt.localisation.pretranslating import Report


def _print(report: Report, label: str) -> None:
    print(label + report.entries())
    counts = report.written, report.unchanged, report.skipped, report.broken
    files = dict(zip(("written", "unchanged", "skipped", "failed"), counts, strict=True))
    print(f"{label}files: " + ", ".join(f"{count:,} {name}" for name, count in files.items() if count))
    for line in report.confidence.table():
        print(label + line)


def pretranslate(
    source: str,
    out: str,
    choice: ModelChoice,
    options: dict[str, Any],
    connection: Connection,
    renew: bool,
    min_confidence: float,
    label: str,
) -> int:
    """Fill files, and count the entries and files that failed. A model loads only if it is needed."""
    from latticemt.localisation.pretranslating import open_catalogues

    known = choice.settled(connection.remote) if Path(source).is_dir() else choice
    catalogues = open_catalogues(source, out, known.source_lang, known.target_lang)
    choice = choice.settled(connection.remote, catalogues.source_lang, catalogues.target_lang)
    if not choice.target_lang:
        raise SettingsError(f"{source} names no one target language; give it with --target-lang")
    options = options | choice.options()
    with ExitStack() as stack:

        def translate(items: Sequence[Item]) -> Iterator[Result]:
            results = stack.enter_context(closing(connection.translate_many(choice, items, **options)))
            advance = stack.enter_context(progress(items.__len__, name=label))
            for result in results:
                advance()
                yield result

        languages = choice.source_lang, choice.target_lang
        report = catalogues.fill(translate, *languages, complain, renew, min_confidence)
    _print(report, label)
    return report.failed + report.broken


def check(source: str, out: str, choice: ModelChoice, remote: Remote, label: str) -> int:
    """Report what is missing or broken, and count it. Neither a model nor a server is called."""
    from latticemt.localisation.pretranslating import check_catalogues

    if not choice.target_lang and not remote.server and choice.domain:
        choice = choice.settled(remote)
    findings = check_catalogues(source, out, choice.source_lang, choice.target_lang)
    for each in (*findings.notices, *findings.missing, *findings.broken):
        complain(each)
    print(
        f"{label}entries: {findings.translated:,} translated, {len(findings.missing):,} missing, "
        f"{len(findings.broken):,} broken"
    )
    return len(findings.missing) + len(findings.broken)
