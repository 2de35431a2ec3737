"""Appending a few pairs to a model's index, in the time that copying its arrays takes.

The new pairs give phrases, rules and close matches as the others do. They add their links to the lexicon.
The language model and the reordering model stay as they are, until the model is built again.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from latticemt.jit import exact, int64
from latticemt.smt.corpus import Tokens, WordIds, encode_target, role_of, source_key
from latticemt.smt.counterparts import word_stem
from latticemt.smt.digits import digits_of_words
from latticemt.smt.drafts import align_draft
from latticemt.smt.hashing import Ids, Keys, Table, mix_all, table_of
from latticemt.smt.index import (
    LONGEST_PHRASE,
    UNALIGNED,
    Aligned,
    Index,
    narrow,
    pair_counts,
    rarity_of,
    suffixes_of,
)
from latticemt.smt.model import SmtModel
from latticemt.smt.sentence import glued_ends


class Extension(NamedTuple):
    """Aligned pairs to follow those of `base`, and the vocabularies with their words."""

    base: SmtModel
    source_words: WordIds
    forms: WordIds
    sides: tuple[Aligned, Aligned]
    """Their links are places in the whole corpus. The target has the ids of `forms`."""

    @classmethod
    def of(cls, base: SmtModel) -> Extension:
        empty = Aligned(*np.zeros((3, 0), np.int32))
        return cls(base, base.source_words, base.forms, (empty, empty))

    def with_pairs(self, pairs: Sequence[tuple[Tokens, Tokens]]) -> Extension:
        """Each pair is aligned by what `base` knows, so the outcome does not depend on how they arrive."""
        base, sources, targets = self.base, self.source_words.copy(), self.forms.copy()
        parts = [self.sides[0]], [self.sides[1]]
        ends = [
            len(base.index.source) + len(self.sides[0].ids),
            len(base.index.target) + len(self.sides[1].ids),
        ]
        for source, written in pairs:
            ids = [
                known if (known := base.source_id(each)) > 0 else sources.add(source_key(each))
                for each in source
            ]
            target = base.truecased(written)
            encoded = encode_target(source, ids, target, targets.add)
            sides = align_draft(base.index.stem_links, source, target, encoded)
            for own, side, shift in zip(parts, sides, (ends[1] - 1, ends[0] - 1), strict=True):
                is_linked = side.last[1:] >= 0
                first = np.where(is_linked, side.first[1:] + is_linked * shift, UNALIGNED)
                own.append(Aligned(side.ids[1:], first, np.where(is_linked, side.last[1:] + shift, -1)))
            ends = [end + len(side.ids) - 1 for end, side in zip(ends, sides, strict=True)]
        source_side, target_side = (
            Aligned(*(np.concatenate(each, dtype=np.int32) for each in zip(*own, strict=True)))
            for own in parts
        )
        return Extension(base, sources, targets, (source_side, target_side))

    def model(self) -> SmtModel:
        base, (source, target) = self.base, self.sides
        if not len(source.ids):
            return base
        model, ids = base.with_forms(self.forms, target.ids)
        sources = self.source_words.words[len(base.source_words.words) :]
        targets = model.target_words.words[len(base.target_words.words) :]
        index = _appended(base.linked_index, (source, target._replace(ids=ids)), sources, targets)
        count = base.corrected + len(index.starts) - len(base.index.starts)
        model = replace(model, index=index, source_words=self.source_words, corrected=count)
        vars(model).update(  # what takes seconds to find is taken over
            linked_index=index,
            counterparts=base.counterparts,
            caused_tokens=np.pad(base.caused_tokens, (0, len(target.ids))),
            is_invariable=np.pad(base.is_invariable, (0, len(sources))),
            ends_glued=np.append(base.ends_glued, glued_ends(targets)),
            digits=np.append(base.digits, digits_of_words(targets)),
            target_stems=np.append(base.target_stems, np.fromiter(map(word_stem, targets), np.int64)),
        )
        return model


@exact
def _ranks(ids: Ids, suffixes: Ids, first: int) -> Keys:
    """For each place of `ids` from `first` on, how many of `suffixes` go before it."""
    ranks = np.empty(len(ids) - first, np.int64)
    for place in range(first, len(ids)):
        low, high = int64(0), int64(len(suffixes))
        for depth in range(LONGEST_PHRASE):
            low, high = narrow(ids, suffixes, low, high, depth, int64(ids[place + depth]))
            if low == high or not ids[place + depth]:
                break
        ranks[place - first] = high
    return ranks


def _merged(ids: Ids, suffixes: Ids, buckets: Ids, words: int) -> tuple[Ids, Ids]:
    """The suffixes and buckets of `ids`, from those of its start."""
    first = len(suffixes)
    order, own = suffixes_of(ids[first:], words)
    merged = np.insert(suffixes, _ranks(ids, suffixes, first)[order], order + first)
    return merged, own + np.pad(buckets, (0, len(own) - len(buckets)), "edge")


def _with_links(lexicon: Table, sides: tuple[Aligned, Aligned], index: Index) -> Table:
    """`lexicon` with the pairs of words that only `sides` link."""
    source, target = sides
    ends = [(source.ids[source.last >= 0], index.target[each[source.last >= 0]]) for each in source[1:]]
    ends += [(index.source[each[target.last >= 0]], target.ids[target.last >= 0]) for each in target[1:]]
    olds, news, counts = pair_counts(*map(np.concatenate, zip(*ends, strict=True)))
    shares = (
        np.minimum(1, counts / len(ends) / np.diff(buckets)[words])
        for buckets, words in ((index.source_buckets, olds), (index.target_buckets, news))
    )
    known = lexicon[lexicon["key"] != 0]  # they go last, and so stay as they are
    columns = zip((mix_all(mix_all(0, olds), news), *shares), ("key", "first", "second"), strict=True)
    return table_of(*(np.concatenate([own, known[name]]) for own, name in columns))


def _appended(index: Index, sides: tuple[Aligned, Aligned], *words: Sequence[str]) -> Index:
    """`index` with `sides` at its end. `words` are the new ones of each side."""
    fields: dict[str, Any] = {}
    for name, side, new in zip(("source", "target"), sides, words, strict=True):
        for field, array in zip((name, f"{name}_first", f"{name}_last"), side, strict=True):
            fields[field] = np.append(getattr(index, field), array)
        roles = np.append(getattr(index, f"{name}_roles"), np.fromiter(map(role_of, new), np.uint8))
        sorted_places = getattr(index, f"{name}_suffixes"), getattr(index, f"{name}_buckets")
        fields[f"{name}_suffixes"], fields[f"{name}_buckets"] = _merged(
            fields[name], *sorted_places, len(roles)
        )
        fields[f"{name}_roles"] = roles
    ids = sides[0].ids
    starts = np.append(index.starts, np.flatnonzero(ids == 0).astype(np.int32) + len(index.source) + 1)
    rarity, sentences = rarity_of(fields["source_buckets"], len(starts)), np.cumsum(ids == 0, dtype=np.int32)
    rarity[: len(index.rarity)] = index.rarity
    masses = np.bincount(sentences, np.where(ids > 0, rarity[ids], 0)).astype(np.float32)
    longer = index._replace(
        **fields,
        starts=starts,
        sentences=np.append(index.sentences, sentences + index.sentences[-1]),
        rarity=rarity,
        masses=np.append(index.masses[:-1], masses),
    )
    return longer._replace(lexicon=_with_links(index.lexicon, sides, longer))
