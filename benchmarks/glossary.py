"""Glossaries: how often their terms are used, and what they cost in BLEU and in time."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from itertools import product
from statistics import median

import simplemma

from benchmarks.common import ROUNDS, bleu, fresh_server, lines, report, timed
from benchmarks.domains import domain_flag
from latticemt_client import Client, Result, Term
from support import T5

_FUNCTION_WORDS = set(
    [
        "this",
        "that",
        "with",
        "from",
        "must",
        "only",
        "have",
        "when",
        "cannot",
        "could",
        "will",
        "should",
        "than",
        "then",
        "already",
        "between",
        "while",
        "because",
        "after",
        "before",
        "without",
        "there",
        "more",
        "also",
        "such",
        "about",
        "each",
        "into",
        "still",
        "which",
        "your",
        "their",
        "other",
        "been",
        "does",
        "were",
        "what",
        "some",
    ]
)


def _lemmas(text: str, language: str) -> set[str]:
    words = re.findall(r"(?<![\w%$/.=-])[^\W\d_]{4,}(?![\w/=(]|\.\w)", text)
    return {
        simplemma.lemmatize(each.lower() if language == "en" else each, language)
        for each in words
        if not each.isupper()
    }


@cache
def frequent_terms(count: int = 200) -> list[Term]:
    """The most frequent content words of `software/train` that mostly go with one German word, as lemmas."""
    sources, targets, both = Counter(), Counter(), Counter()
    for source, target in zip(lines("software/train"), lines("software/train", "de"), strict=True):
        own, theirs = _lemmas(source, "en") - _FUNCTION_WORDS, _lemmas(target, "de")
        sources.update(own), targets.update(theirs), both.update(product(own, theirs))
    best: dict[str, str] = {}
    for (source, target), together in both.most_common():
        if 2 * together > 0.5 * (sources[source] + targets[target]) and source.islower():
            best.setdefault(source, target)
    return [Term(source, best[source]) for source, _ in sources.most_common() if source in best][:count]


def share_used(terms: Sequence[Term], sources: Sequence[str], texts: Sequence[str]) -> float:
    """Judged apart from the product's own rules: by lemma, or by the stem standing within a word."""
    listed, used = dict(each[:2] for each in terms), []
    for source, text in zip(sources, texts, strict=True):
        for target in (listed[each] for each in _lemmas(source, "en") if each in listed):
            stem = re.sub(r"(?<=....)(en|e|n)$", "", target.lower())
            used.append(stem in text.lower() or target in _lemmas(text, "de"))
    return 100 * sum(used) / len(used)


def _results(client: Client, **options: object) -> list[Result]:
    return list(client.translate_many(lines("software/test"), text_only=True, **options))


def quality() -> None:
    with fresh_server(T5, "int8", domain_flag("software")) as (_, client):
        for domain, terms in product(("software", ""), ([], frequent_terms())):
            results = _results(client, domain=domain, glossary=terms)
            texts = [each.text for each in results]
            report(
                f"{'the domain' if domain else 'the model alone'}, {len(terms)} terms",
                BLEU=bleu("software/test", texts),
                percent_used=share_used(frequent_terms(), lines("software/test"), texts),
                applied=sum(len(each.terms) for each in results),
                failed=sum(bool(each.error) for each in results),
            )


def large_glossary(size: int) -> list[Term]:
    """The frequent terms, and made-up ones of one to three real words."""
    rng = random.Random(0)
    english, german = (
        sorted(_lemmas(" ".join(lines("software/train", side)), side)) for side in ("en", "de")
    )
    made = (
        " ".join(rng.choices(english, k=rng.choice((2, 2, 3)))) if at % 4 else f"{rng.choice(english)}x{at}"
        for at in range(size)
    )
    return (frequent_terms() + [Term(each, rng.choice(german)) for each in made])[:size]


def speed() -> None:
    """Each call sends the glossary anew. The first is the server's first with any glossary."""
    glossaries = {"none": [], "200": frequent_terms(), "50,000": large_glossary(50_000)}
    seconds: dict[str, list[float]] = {name: [] for name in glossaries}
    with fresh_server(T5, "int8", domain_flag("software")) as (_, client):
        _results(client, domain="software")
        for turn, name in product(range(ROUNDS), reversed(glossaries)):
            terms = glossaries[name] and [*glossaries[name], Term(f"turn{turn}", "Runde")]
            seconds[name].append(timed(partial(_results, client, domain="software", glossary=terms))[0])
    for name, own in seconds.items():
        ratios = [each / base for each, base in zip(own, seconds["none"], strict=True)]
        report(f"{name} terms", seconds=median(own), ratio=median(ratios), first=ratios[0])


CASES = {"quality": quality, "speed": speed}
