"""Two-step and hierarchical domains: Tables 2 to 4 of Jawaid and Bojar, and the default settings' figures.

The tables tune on half as many sentences as `train` does, since they have a hundred systems.
"""

import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU

from benchmarks.common import ROUNDS, lines, report, timed
from latticemt import Translator, TwoStep, train
from latticemt.domains.domain import Domain
from latticemt.evaluation.scoring import MetricSettings, SentenceBleu, bleu_of
from latticemt.evaluation.sets import Sentences
from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.oracle import oracle
from latticemt.smt import training as direct
from latticemt.smt import tuning
from latticemt.smt.decoder import POPS
from latticemt.smt.features import PHRASAL
from latticemt.smt.twostep import alone, analyses
from latticemt.smt.twostep.building import Builder
from latticemt.smt.twostep.middle import is_inflected
from latticemt.smt.twostep.model import TwoStepModel
from latticemt.smt.twostep.reading import Corpora
from latticemt.smt.twostep.training import Tuner, tuning_set, with_arc_weight
from latticemt.text.labelled import Reader, TextFile
from latticemt.text.spacing import GLUE
from latticemt.text.tokenizer import bare, tokenize
from support import DATA, T5
from support.servers import LATTICEMT

SEEDS = (0, 1, 2)
_CZECH, _LANGUAGES = DATA / "czech", ("en", "cs")
_TUNED_ON, _RESAMPLES = 500, 2000
_BLEU = BLEU()
_THREADS = ThreadPoolExecutor(1)
_FOLDER = tempfile.TemporaryDirectory()
_BETWEEN = {
    "string (N=1)": {"between": "string"},
    "N=5": {"between": "paths", "paths": 5},
    "N=10": {"between": "paths", "paths": 10},
    **{f"p={each}": {"prune": each} for each in (0.1, 0.3, 0.5, 1.0)},
    "no pruning": {"prune": np.inf},
}


def _quiet(*_: Any) -> None:
    pass


def _finished(words: Sequence[str]) -> str:
    return " ".join(words).replace(" " + GLUE, "")


def _best(lattices: Iterator[Acceptor]) -> list[str]:
    return [_finished(each.best_words()) for each in lattices]


def _counts(runs: Sequence[Sequence[str]], references: list[str]) -> Any:
    """BLEU's statistics for each seed and sentence."""
    judge = SentenceBleu(MetricSettings(), "cs", Sentences("", references, [references]))
    return np.array(list(map(judge.counts, runs)))


def _cell(counts: Any, baseline: Any = None) -> str:
    """The mean and deviation over seeds. The p-value is that mean's, in a paired bootstrap of sentences."""
    scores = bleu_of(counts.sum(1))
    text = f"{scores.mean():.2f} ± {scores.std(ddof=1):.2f}"
    if baseline is None or baseline is counts:
        return text
    size = counts.shape[1]
    draws = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), _RESAMPLES).astype(float)
    gains = (bleu_of(draws @ counts) - bleu_of(draws @ baseline)).mean(0)
    chance = (1 + (abs(gains - gains.mean()) >= abs((scores - bleu_of(baseline.sum(1))).mean())).sum()) / (
        _RESAMPLES + 1
    )
    return f"{text} (p {chance:.3f})"


def _row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


@cache
def _material() -> analyses.AnalysedCorpus:
    files = Corpora(*_LANGUAGES, TwoStep())
    pairs = files.gather((), [(_CZECH / "train.factored.en", _CZECH / "train.factored.cs")], False)[1]
    more = files.monolingual([_CZECH / "mono.factored.cs.gz"])
    return analyses.analysed_corpus(pairs, _LANGUAGES, more, _THREADS, _quiet)


@cache
def _direct_material() -> direct.Material:
    pairs = zip(lines("czech/train"), lines("czech/train", "cs"), strict=True)
    return direct.material_of(pairs, _LANGUAGES, lines("czech/mono", "cs.gz"), _THREADS, _quiet)


@cache
def _direct(hierarchical: bool) -> Any:
    material, runs = _direct_material(), []
    whole = material.system([], hierarchical)
    for seed in SEEDS:
        held_out, pairs = direct.choose_tuning(material.pairs, (), seed)
        system = material.system(held_out, hierarchical)
        examples = [direct.example(system.sentence(old), tokenize(new)) for old, new in pairs[:_TUNED_ON]]
        tuned = replace(whole, weights=tuning.tune(examples, PHRASAL, _THREADS, _quiet))
        runs.append(_best(tuned.sentence(line).lattice()[0] for line in lines("czech/test")))
    return _counts(runs, lines("czech/test", "cs"))


class _Run:
    """One design of the middle language with one seed. Step one is tuned once, and step two as asked."""

    def __init__(self, builder: Builder, whole: TwoStepModel, seed: int, hierarchical: bool) -> None:
        held_out, pairs = tuning_set(_material(), (), seed)
        self._held, self._pairs = builder.system(held_out, hierarchical), pairs[:_TUNED_ON]
        self._tuner = Tuner(self._held, self._pairs, _THREADS, _quiet)
        self._whole = replace(whole, hierarchical=hierarchical, weights=self._tuner.first_step())
        self._first_steps: dict[str, Any] = {}

    @cached_property
    def _string_weights(self) -> Any:
        return self._tuner.on_strings()

    def system(self, tag_lm: bool = True, **changes: Any) -> TwoStepModel:
        def changed(system: TwoStepModel) -> TwoStepModel:
            model = system.inflector.model
            model = model if tag_lm else model._replace(tag_ngrams=np.zeros_like(model.tag_ngrams[:1]))
            inflector = replace(system.inflector, model=model)
            return replace(system, design=replace(system.design, **changes), inflector=inflector)

        if "arc_weight" in changes:
            weights = with_arc_weight(self._string_weights, changes["arc_weight"])
        else:
            tuner = Tuner(changed(self._held), self._pairs, _THREADS, _quiet) if changes else self._tuner
            weights = tuner.second_step(self._whole.weights)
        return replace(changed(self._whole), second_weights=weights)

    def lattices(self, system: TwoStepModel, sources: list[str]) -> Iterator[Acceptor]:
        for source in sources:
            sentence = system.sentence(source)
            prepared = sentence.prepare()
            if source not in self._first_steps:
                self._first_steps[source] = sentence.decoder(prepared)(system.weights, POPS)
            yield sentence.finish(self._first_steps[source])


def _runs(design: TwoStep, hierarchical: bool = False) -> Iterator[_Run]:
    builder = Builder(_material(), replace(design, tag_set="prague"), _LANGUAGES)
    whole = builder.system([], hierarchical)
    return (_Run(builder, whole, seed, hierarchical) for seed in SEEDS)


def _middle_languages(hierarchical: bool) -> None:
    _row("direct", "form", _cell(baseline := _direct(hierarchical)), "")
    for tags, source_tags in product(("full", "reduced"), (False, True)):
        sources, cells = lines("czech/test", "factored.en" if source_tags else "en"), []
        for middle in ("joined", "factors"):
            runs = _runs(TwoStep(tags=tags, middle=middle, source_tags=source_tags), hierarchical)
            texts = [_best(run.lattices(run.system(), sources)) for run in runs]
            cells.append(_cell(_counts(texts, lines("czech/test", "cs")), baseline))
        _row("MOT0" if tags == "full" else "MOT1", "form, tag" if source_tags else "form", *cells)


def table4() -> None:
    """The last column is also given for `dev`, which chose the default."""
    columns = [*({"arc_weight": each} for each in (0.2, 0.5, 0.8)), {"tag_lm": False}, {}]
    texts: dict[tuple[str, int | str], list[list[str]]] = {}
    for run in _runs(TwoStep()):
        for (name, between), (column, changes) in product(_BETWEEN.items(), enumerate(columns)):
            system = run.system(**between, **changes)
            for key, part in ((column, "test"), *([] if changes else [("dev", "dev")])):
                texts.setdefault((name, key), []).append(_best(run.lattices(system, lines(f"czech/{part}"))))
    counts = {
        key: _counts(each, lines("czech/dev" if key[1] == "dev" else "czech/test", "cs"))
        for key, each in texts.items()
    }
    for name in _BETWEEN:
        keys = (*range(len(columns)), "dev")
        _row(name, *(_cell(counts[name, key], counts[next(iter(_BETWEEN)), key]) for key in keys))


@cache
def _domain(name: str, hierarchical: bool = False) -> Path:
    """`name` is `direct`, `labelled` or `raw` for Czech, and `software` or `inflected` for German."""
    out, is_german = Path(tempfile.mkdtemp(dir=_FOLDER.name)), name in ("software", "inflected")
    data, target = (DATA / "software", "de") if is_german else (_CZECH, "cs")
    kind = "factored." if name == "labelled" else ""
    train(
        out,
        "en",
        target,
        parallel=[(data / f"train.{kind}en", data / f"train.{kind}{target}")],
        monolingual=[] if is_german else [data / f"mono.{kind}cs.gz"],
        hierarchical=hierarchical,
        two_step=name not in ("direct", "software"),
    )
    return out


def _score(folder: Path, name: str, model: str = "none", **settings: Any) -> float:
    translator = Translator(model, domain=folder, dtype="int8" if model == T5 else "auto")
    texts = [each.text for each in translator.translate_many(lines(name), text_only=True, **settings)]
    return _BLEU.corpus_score(texts, [lines(name, translator.domain.manifest.target_lang)]).score


def quality() -> None:
    for name, hierarchical in [*product(("direct", "labelled"), (False, True)), ("raw", False)]:
        folder = _domain(name, True) if hierarchical else _domain(name)
        report(f"czech/test, {name}{', hierarchical' * hierarchical}", BLEU=_score(folder, "czech/test"))


def inflection() -> None:
    """The reference's own lemmas and reduced tags, with no source."""
    system = Domain.load(_domain("labelled")).system
    reduce, sentences = alone.Reducer(system), list(Reader("cs").read(TextFile(_CZECH / "test.factored.cs")))
    for backoff in (True, False):
        own = replace(system, inflector=replace(system.inflector, backoff=backoff))
        texts = _best(alone.second_step(own, alone.written(own, reduce(each))) for each in sentences)
        pairs = [
            pair
            for text, each in zip(texts, sentences, strict=True)
            for pair in zip(tokenize(each.text), tokenize(text), strict=True)
        ]
        right = np.array([bare(wanted) == bare(found) for wanted, found in pairs])
        words = np.array([is_inflected(wanted) for wanted, _ in pairs])
        report(
            f"backoff {backoff}",
            percent_of_tokens=100 * right.mean(),
            percent_of_words=100 * right[words].mean(),
        )


def oracles() -> None:
    """The best that step two's lattice holds."""
    system, references = Domain.load(_domain("labelled")).system, lines("czech/test", "cs")
    for between in ("string (N=1)", "p=0.1", "p=1.0"):
        own = replace(system, design=replace(system.design, **_BETWEEN[between]))
        lattices = (own.sentence(line).lattice()[0] for line in lines("czech/test"))
        texts = [oracle(each, [wanted], _finished) for each, wanted in zip(lattices, references, strict=True)]
        report(between, oracle_BLEU=_BLEU.corpus_score(texts, [references]).score)


def german() -> None:
    for label, folder in (
        ("direct", partial(_domain, "software")),
        ("direct, hierarchical", partial(_domain, "software", True)),
        ("two steps", partial(_domain, "inflected")),
    ):
        report(
            f"software/test, {label}",
            model_none=_score(folder(), "software/test"),
            t5_small=_score(folder(), "software/test", T5),
        )


def speed() -> None:
    """`translate --model none` on `tune`, `dev` and `test`, with its start; and `test` within one process."""
    sources = [line for part in ("tune", "dev", "test") for line in lines(f"czech/{part}")]
    folders = _domain("direct"), _domain("labelled")
    translators = [Translator("none", domain=each) for each in folders]

    def command(folder: Path) -> None:
        arguments = [*LATTICEMT, "translate", "--model", "none", "--domain", folder]
        subprocess.run(arguments, input="\n".join(sources).encode(), capture_output=True, check=True)

    def library(translator: Translator) -> None:
        list(translator.translate_many(sources[-500:], text_only=True))

    for label, work, given, count, rounds in (
        ("library", library, translators, 500, ROUNDS),
        ("command", command, folders, len(sources), 1),
    ):
        seconds = [[timed(partial(work, each))[0] for each in given] for _ in range(rounds)]
        first, second = (count / median(each) for each in zip(*seconds, strict=True))
        report(label, direct_a_second=first, two_step_a_second=second, ratio=second / first)


CASES = {
    "quality": quality,
    "inflection": inflection,
    "oracles": oracles,
    "german": german,
    "speed": speed,
    "table2": partial(_middle_languages, False),
    "table3": partial(_middle_languages, True),
    "table4": table4,
}
