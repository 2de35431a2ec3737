"""Gathering pairs from files and folders, and counting what is skipped."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from latticemt.formats.memories import catalogues, keyed, markup, tables, workbooks
from latticemt.formats.memories.entries import Entries, Entry, LanguagePair, Pair, Skipped, WrongLanguages
from latticemt.formats.memories.kinds import Kind, kind_of_file
from latticemt.formats.names import XLIFF_SUFFIXES, files_in
from latticemt.limits import MAX_CHARACTERS
from latticemt.text.languages import tag_of, wanted_variants
from latticemt_client.errors import DomainError, LanguageError
from latticemt_client.files import FileError, StrPath

_SUFFIXES = (".tmx", *XLIFF_SUFFIXES, ".po", ".mo", ".gmo", ".csv", ".tsv", *workbooks.SUFFIXES)
_READERS = {Kind.XML: markup.read, Kind.GETTEXT: catalogues.read, Kind.TABLE: tables.read}


@dataclass
class GatheredPairs:
    """The pairs of all corpora, and a count of the entries that were skipped."""

    pairs: list[Pair] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    """How many entries, for each reason."""

    def admits(self, source: str, target: str) -> bool:
        """Whether a pair can be learnt from. If not, it is counted as skipped."""
        if not source.strip() or not target.strip():
            self.skipped[Skipped.UNTRANSLATED if source.strip() else "empty"] += 1
        elif max(len(source), len(target)) > MAX_CHARACTERS:
            self.skipped[f"longer than {MAX_CHARACTERS:,} characters"] += 1
        else:
            return True
        return False

    def check_some(self, corpora: Sequence[StrPath], parallel: Sequence[tuple[StrPath, StrPath]]) -> None:
        if not self.pairs:
            names = ", ".join(map(str, [*corpora, *(each for pair in parallel for each in pair)]))
            reasons = "".join(f"; {count:,} {reason}" for reason, count in self.skipped.most_common())
            raise DomainError(
                f"{names}: there is no translation to learn from{reasons}; give a memory that has some"
            )


def _reader(path: Path) -> Callable[[Path, LanguagePair], Entries]:
    return keyed.read if keyed.is_corpus(path) else _READERS[kind_of_file(path)]


def _from_parallel(source: Path, target: Path, languages: LanguagePair) -> Entries:
    read = keyed.read_parallel if keyed.takes(source, target) else tables.read_parallel
    return read(source, target, languages)


def _files_in(folder: Path) -> list[Path]:
    """Excel keeps a file named `~$…` beside a workbook that is open."""
    found = {*files_in(folder, _SUFFIXES), *keyed.corpus_files(folder)}
    return sorted(each for each in found if not each.name.startswith("~$"))


def _from_corpus(path: Path, languages: LanguagePair) -> Entries:
    """The entries of a file or folder. In a folder, files in other languages are skipped."""
    files = _files_in(path) if path.is_dir() else [path]
    if not files:
        raise FileError(f"{path} has no TMX, XLIFF, PO, MO, Qt or .xcstrings files, and no tables")
    wrong: list[tuple[Path, WrongLanguages]] = []
    for file in files:
        try:
            yield from _reader(file)(file, languages)
        except WrongLanguages as error:
            wrong.append((file, error))
            yield from [Skipped.OTHER_LANGUAGE] * error.entries
    if len(wrong) == len(files):
        raise FileError(
            f"{wrong[0][0]} has {wrong[0][1]}, and nothing from {languages.source} to {languages.target}; "
            "check --source-lang and --target-lang"
        )


def gather(
    corpora: Sequence[StrPath],
    parallel: Sequence[tuple[StrPath, StrPath]],
    source_lang: str,
    target_lang: str,
    mix_variants: bool = False,
    keep_faulty: bool = False,
) -> GatheredPairs:
    """The pairs of all files. The earlier of `corpora` rank first, and `parallel` after them.

    With `keep_faulty`, those with one empty or overlong side are left for the caller to refuse.
    """
    languages, gathered = LanguagePair.checked(source_lang, target_lang), GatheredPairs()
    readers = [_from_corpus(Path(each), languages) for each in corpora]
    readers += [_from_parallel(Path(source), Path(target), languages) for source, target in parallel]
    entries: list[tuple[int, Entry]] = []
    for rank, reader in enumerate(readers):
        for entry in reader:
            if isinstance(entry, str):
                gathered.skipped[entry] += 1
            elif (keep_faulty and (entry.source + entry.target).strip()) or gathered.admits(*entry[:2]):
                entries.append((rank, entry))
    found = {tag_of(variant) for variant in {entry.variant for _, entry in entries}}
    wanted = found if mix_variants else wanted_variants(languages.target, found)
    if found and not wanted:
        raise LanguageError(
            f"the memory has {', '.join(sorted(found))}; name one with --target-lang, or use --mix-variants"
        )
    for rank, entry in entries:
        if tag_of(entry.variant) in wanted:
            texts = entry.source.strip(), entry.target.strip()
            gathered.pairs.append(Pair(*texts, rank, entry.time, entry.context, entry.form))
        else:
            gathered.skipped[f"in {tag_of(entry.variant)} (--mix-variants takes them)"] += 1
    gathered.check_some(corpora, parallel)
    return gathered
