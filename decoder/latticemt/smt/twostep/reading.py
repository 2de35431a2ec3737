"""The files that a two-step domain is trained from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from latticemt.formats.memories import keyed
from latticemt.formats.memories.entries import LanguagePair
from latticemt.formats.memories.entries import Pair as Entry
from latticemt.formats.memories.reading import GatheredPairs, gather
from latticemt.formats.memories.tables import in_step
from latticemt.formats.paths import require_lines
from latticemt.smt.twostep.analyses import Pair
from latticemt.smt.twostep.design import TwoStep
from latticemt.text.labelled import Labelled, Reader, TextFile
from latticemt.text.languages import base_language
from latticemt_client.errors import SettingsError
from latticemt_client.files import FileError, StrPath


class Corpora:
    """The reader of a training run's files. The target's are all labelled or all raw, but for tuning's."""

    def __init__(self, source_lang: str, target_lang: str, design: TwoStep) -> None:
        self._languages, self._design = LanguagePair.checked(source_lang, target_lang), design
        tag_set = design.tag_set or ("" if design.tags == "reduced" else "any")
        source, target = map(base_language, self._languages)
        self._readers = Reader(source), Reader(target, tag_set)
        self._first: tuple[str, bool] | None = None
        """The first file of the target language, and whether it is labelled."""

    @property
    def design(self) -> TwoStep:
        """The design, with the tag set that the files have shown; none for raw text."""
        is_labelled = self._first and self._first[1]
        return replace(self._design, tag_set=self._readers[1].tag_set if is_labelled else "")

    def _target(self, text: TextFile, may_be_raw: bool = False) -> Iterator[Labelled]:
        if not text.is_empty:
            name, is_labelled = self._first = self._first or (text.name, text.is_labelled)
            if text.is_labelled and not is_labelled:
                raise FileError(
                    f"{text.start}: this is labelled text, but {name} is raw; label both, or neither"
                )
            if is_labelled and not text.is_labelled and not may_be_raw:
                raise FileError(
                    f"{text.start}: the words lack a lemma and a tag, which those of {name} have; "
                    "write every token as form|lemma|tag, or give both raw"
                )
        return self._readers[1].read(text)

    def pairs(self, source: StrPath, target: StrPath, to_tune: bool = False) -> list[Pair]:
        """The sentence pairs of two parallel files. Some may lack a side."""
        require_lines(source)
        require_lines(target)
        texts = TextFile(source), TextFile(target)
        if self._design.source_tags and not texts[0].is_labelled:
            raise FileError(
                f"{texts[0].start}: this is raw text, and --source-tags needs labels; "
                "give form|lemma|tag text or CoNLL-U, or leave that option out"
            )
        sides = self._readers[0].read(texts[0]), self._target(texts[1], to_tune)
        rows = in_step(sides, attrgetter("text"), (texts[0].name, texts[1].name), "sentence", self._languages)
        return [
            (old._replace(text=old.text.strip()), new._replace(text=new.text.strip())) for old, new in rows
        ]

    def gather(
        self, corpora: Sequence[StrPath], parallel: Sequence[tuple[StrPath, StrPath]], mix_variants: bool
    ) -> tuple[GatheredPairs, list[Pair]]:
        """As `memories.reading.gather`, and the same pairs with their labels."""
        by_key = [each for each in parallel if keyed.takes(*map(Path, each))]
        raw = [*corpora, *(target for _, target in by_key)]
        if raw and self._design.source_tags:
            raise SettingsError(
                "--source-tags needs labelled text; give that with --parallel, and no --corpus"
            )
        gathered = gather(corpora, by_key, *self._languages, mix_variants) if raw else GatheredPairs()
        self._first = (str(raw[0]), False) if raw else None
        pairs = [(Labelled(each.source), Labelled(each.target)) for each in gathered.pairs]
        for rank, files in enumerate((each for each in parallel if each not in by_key), len(raw)):
            for source, target in self.pairs(*files):
                if gathered.admits(source.text, target.text):
                    gathered.pairs.append(Entry(source.text, target.text, rank, ""))
                    pairs.append((source, target))
        gathered.check_some(corpora, parallel)
        return gathered, pairs

    def monolingual(self, paths: Sequence[StrPath]) -> Iterator[Labelled]:
        return (sentence for path in paths for sentence in self._target(TextFile(path)))
