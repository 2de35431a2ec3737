"""Building both steps' models from an analysed corpus and a design."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from latticemt.smt import ngrams
from latticemt.smt.context import Factors
from latticemt.smt.corpus import Corpus, Side, WordIds
from latticemt.smt.hashing import ENTRY, Ids, Table, mix_all, table_of
from latticemt.smt.index import pair_counts
from latticemt.smt.training import Bitext, cut, untuned
from latticemt.smt.twostep import cues
from latticemt.smt.twostep.analyses import AnalysedCorpus
from latticemt.smt.twostep.candidates import MOST_FORMS
from latticemt.smt.twostep.design import KEPT_FORMS, TwoStep
from latticemt.smt.twostep.features import AFTER_STEP_ONE, ON_STRINGS
from latticemt.smt.twostep.inflections import Inflections
from latticemt.smt.twostep.middle import DIVIDER, Middle, is_inflected, marked, middle_of
from latticemt.smt.twostep.model import TwoStepModel
from latticemt.smt.twostep.second import Inflector
from latticemt.text.tagsets import NO_TAG, modified
from latticemt.text.tokenizer import FIRST_WORD, Kind, bare, kind_of

_FORMS_FOR_ONE_KEPT = 50
_LEAST_FOR_A_TAG = 2
_ENDING = 2
_OWN_ENDINGS = 150
"""So many of the most frequent forms count as endings of their own."""


class _Columns(NamedTuple):
    """An id of each kind for each analysis."""

    forms: Ids
    middles: Ids
    lexemes: Ids
    middle_tags: Ids
    tags: Ids
    lemmas: Ids


def _most_frequent(owners: Ids, values: Ids, counts: Any, size: int) -> Ids:
    """For each of `size` owners, the value with the highest sum of counts."""
    pairs, inverse = np.unique(owners.astype(np.int64) << 32 | values, return_inverse=True)
    pairs, found = pairs[np.argsort(np.bincount(inverse, counts), kind="stable")], np.zeros(size, np.int32)
    found[pairs >> 32] = pairs & 0xFFFFFFFF
    return found


def _shares(owners: Any, values: Any, totals: Any) -> Table:
    olds, news, counts = pair_counts(owners, values)
    return table_of(mix_all(mix_all(0, olds), news), counts / totals[olds], counts)


class Builder:
    """The builder of one design's models, which holds its vocabularies."""

    def __init__(self, data: AnalysedCorpus, design: TwoStep, languages: tuple[str, str]) -> None:
        self._data, self._design, self._languages = data, design, languages
        self._forms = data.bitext.corpus.target_words
        counts = np.bincount(np.concatenate([data.parallel, data.more]))
        frequency = Counter[str]()
        for analysis, count in zip(data.analyses, counts.tolist(), strict=False):
            if analysis.tag:
                frequency[bare(self._forms.words[analysis.form]).lower()] += count
        usual = min(KEPT_FORMS, len(frequency) // _FORMS_FOR_ONE_KEPT)
        kept = usual if design.kept_forms is None else design.kept_forms
        self._kept = WordIds(["", *(form for form, _ in frequency.most_common(kept))])
        self._middles, self._lexemes, self._middle_tags = WordIds(), WordIds(), WordIds()
        lemmas = WordIds()
        self._columns = self._number(lemmas)
        hidden = [lemma for lemma in lemmas.words if lemma not in self._lexemes.ids]
        self._hidden_lemmas = np.array([lemmas.ids[lemma] for lemma in hidden], np.int32)
        """Those whose forms are all kept. As lexemes they come last, and no text has them."""
        self._lexemes = WordIds([*self._lexemes.words, *hidden])
        self._endings = self._number_endings({form for form, _ in frequency.most_common(_OWN_ENDINGS)})
        self._has_tags = any(analysis.tag not in ("", NO_TAG) for analysis in data.analyses)

    def _number(self, lemmas: WordIds) -> _Columns:
        """Each analysis's ids. To a model of tags, a sign is its own tag, and all names have one."""
        tags, rows = WordIds(), [(kind,) * 6 for kind in range(FIRST_WORD)]
        modify = cache(lambda tag: modified(tag, self._design.tags))
        for form, lemma, tag in self._data.analyses[FIRST_WORD:]:
            token = self._forms.words[form]
            if tag:
                word = middle_of(token, lemma, modify(tag), self._kept.ids)
                lemma = marked(lemma, token) + DIVIDER
                own = self._middle_tags.add(word.tag), tags.add(tag)
            else:
                word, lemma, is_sign = Middle(token), token, kind_of(token) == Kind.PUNCTUATION
                sign = DIVIDER + token
                own = (self._middle_tags.add(sign), tags.add(sign)) if is_sign else (Kind.NAME,) * 2
            middle, lexeme = self._middles.add(word.joined), self._lexemes.add(word.first_factor)
            rows.append((form, middle, lexeme, *own, lemmas.add(lemma)))
        return _Columns(*np.array(rows, np.int32).T.copy())

    def _number_endings(self, own: set[str]) -> Ids:
        endings = WordIds()

        def number(token: str) -> int:
            if not is_inflected(token):
                return endings.add(token) if kind_of(token) == Kind.PUNCTUATION else Kind.NAME
            text = bare(token).lower()
            return endings.add(text if text in own else DIVIDER + text[-_ENDING:])

        return np.array([*range(FIRST_WORD), *map(number, self._forms.words[FIRST_WORD:])], np.int32)

    def _with_source_tags(self, corpus: Corpus) -> Corpus:
        """`corpus` with a new id for a form with a tag, where that mostly has another translation.

        Splitting every form by its tags would starve the phrases of occurrences, for no gain.
        """
        data, words, ids = self._data, WordIds(corpus.source_words.words), corpus.source.ids.copy()
        tags, (olds, news) = data.source_tag_ids, data.bitext.links
        tagged = np.unique(ids.astype(np.int64) << 32 | tags, return_inverse=True)[1].astype(np.int32)
        lemmas, size = self._columns.lemmas[data.parallel[news]], len(ids)
        usual, own = (
            _most_frequent(each[olds], lemmas, None, size + len(words.words))[each] for each in (ids, tagged)
        )
        for_usual, for_own = (
            np.bincount(tagged[olds], lemmas == each[olds], size)[tagged] for each in (usual, own)
        )
        is_word = np.array([at >= FIRST_WORD and is_inflected(each) for at, each in enumerate(words.words)])
        others = np.flatnonzero(is_word[ids] & (for_own >= 2 * for_usual + _LEAST_FOR_A_TAG))
        ids[others] = [
            words.add(words.words[form] + DIVIDER + data.source_tags.words[tag])
            for form, tag in zip(ids[others].tolist(), tags[others].tolist(), strict=True)
        ]
        return corpus._replace(source_words=words, source=Side(ids, corpus.source.starts))

    def _inflections(self, bitext: Bitext, parallel: Ids, text: Ids, shapes: Ids) -> Inflections:
        """Step two's model. `parallel` and `text` have the analyses of `bitext`'s target, and of all text."""
        columns, size = self._columns, len(self._forms.words)
        counts = np.bincount(text, minlength=len(columns.forms))
        lemmas = _most_frequent(columns.lexemes, columns.lemmas, counts, len(self._lexemes.words))
        lemmas[len(lemmas) - len(self._hidden_lemmas) :] = self._hidden_lemmas
        form_counts = np.bincount(columns.forms, counts, size).astype(np.int32)
        owners = lemmas[columns.lexemes]
        entries = np.lexsort((-counts, columns.forms, -form_counts[columns.forms], owners))
        entries = entries[counts[entries] > 0]
        endings, (olds, news) = self._endings[columns.forms[text]], bitext.links
        sources, linked = bitext.corpus.source.ids, parallel[news]
        parts: tuple[Any, ...] = (
            owners[entries].searchsorted(np.arange(columns.lemmas.max() + 2)).astype(np.int32),
            *(each[entries] for each in (columns.forms, columns.tags, columns.lexemes, columns.middle_tags)),
            counts[entries].astype(np.int32),
            lemmas,
            form_counts,
            self._endings,
            *(_most_frequent(columns.forms, each, counts, size) for each in (columns.tags, columns.middles)),
            np.array([bare(form)[0].isupper() for form in self._forms.words]),
            _shares(endings, columns.middle_tags[text], np.bincount(endings)),
            ngrams.estimate(columns.forms[text]),
            ngrams.estimate(columns.tags[text])
            if self._design.tag_lm and self._has_tags
            else np.zeros(1, ENTRY),
            ngrams.estimate(endings),
            columns.forms[parallel],
            _shares(sources[olds], owners[linked], np.bincount(sources) + 1),
            cues.no_weights(len(olds)),
        )
        model, order = Inflections(*parts), np.random.default_rng(0).permutation(len(olds))
        examples = olds[order], owners[linked[order]], columns.forms[linked[order]]
        cues.learn(model, cues.SourceContext(sources, shapes), *examples, MOST_FORMS)
        return model

    def system(self, without: Sequence[int], hierarchical: bool) -> TwoStepModel:
        """A model with the default weights, learnt `without` some of the pairs."""
        data, columns, design = self._data, self._columns, self._design
        whole = data.bitext.corpus
        corpus = (self._with_source_tags(whole) if design.source_tags else whole)._replace(
            target_words=self._middles, target=Side(columns.middles[data.parallel], whole.target.starts)
        )
        bitext = cut(data.bitext._replace(corpus=corpus), without)
        parallel = data.parallel[whole.target.without(without)]
        text = np.concatenate([parallel, data.more])
        is_factored = design.middle == "factors" and design.tags != "none" and self._has_tags
        model = ngrams.estimate((columns.lexemes if is_factored else columns.middles)[text])
        first = untuned(bitext, model, hierarchical)
        if is_factored:
            size = len(self._middles.words)
            lexemes, tags = (_most_frequent(columns.middles, each, None, size) for each in columns[2:4])
            first = replace(first, factors=Factors(lexemes, tags, ngrams.estimate(columns.middle_tags[text])))
        shapes = data.source_shapes[whole.source.without(without)]
        inflections = self._inflections(bitext, parallel, text, shapes)
        vocabularies = self._forms, self._lexemes, self._middle_tags, self._kept
        inflector = Inflector(inflections, *vocabularies, design.backoff)
        weights = {"second_weights": AFTER_STEP_ONE.default, "string_weights": ON_STRINGS.default}
        return TwoStepModel.around(
            first, design=design, languages=self._languages, inflector=inflector, **weights
        )
