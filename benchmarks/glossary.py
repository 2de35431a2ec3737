"""Glossaries: how often their terms are used, and what they cost in BLEU and in time."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from itertools import islice, product
from statistics import mean, median

import simplemma

from benchmarks.common import ROUNDS, bleu, fresh_server, lines, report, timed
from benchmarks.domains import domain_flag
from latticemt_client import Client, Result, Term
from support import T5

_FUNCTION_WORDS = """this that with from must only have when cannot could will should than then already
between while because after before without there more also such about each into still which your their other
been does were what some less many next please during instead"""


def _lemmas(text: str, language: str) -> set[str]:
    words = re.findall(r"(?<![\w%$/.=-])[^\W\d_]{4,}(?![\w/=(]|\.\w)", text)
    return {
        simplemma.lemmatize(each.lower() if language == "en" else each, language)
        for each in words
        if not each.isupper()
    }


def _has(text: str, target: str) -> bool:
    """Judged apart from the product's own rules: by the stem standing within a word, or by lemma."""
    return re.sub(r"(?<=....)(en|e|n)$", "", target.lower()) in text.lower() or target in _lemmas(text, "de")


@cache
def frequent_terms(consistency: float = 0.9, count: int = 200) -> list[Term]:
    """As lemmas, the most frequent content words of `software/train` that have one translation that often."""
    found: dict[str, list[str]] = {}
    targets, both, skipped = Counter(), Counter(), set(_FUNCTION_WORDS.split())
    inner = Counter(
        word for line in lines("software/train", "de") for word in re.findall(r"(?<=\w )\w+", line)
    )
    for source, target in zip(lines("software/train"), lines("software/train", "de"), strict=True):
        own, theirs = _lemmas(source, "en") - skipped, _lemmas(target, "de")
        targets.update(theirs), both.update(product(own, theirs))
        for word in own:
            found.setdefault(word, []).append(target)
    best: dict[str, str] = {}
    for (source, target), together in both.most_common():
        is_close = 2 * together > 0.4 * (len(found[source]) + targets[target])
        if is_close and source.islower() and inner[target] > together / 20:
            best.setdefault(source, target)
    terms = (
        Term(source, best[source])
        for source in sorted(best, key=lambda each: (-len(found[each]), each))
        if mean(_has(text, best[source]) for text in found[source]) >= consistency
    )
    return list(islice(terms, count))


def share_used(terms: Sequence[Term], sources: Sequence[str], texts: Sequence[str]) -> float:
    listed = dict(each[:2] for each in terms)
    pairs = zip(sources, texts, strict=True)
    return 100 * mean(
        _has(text, listed[each]) for source, text in pairs for each in _lemmas(source, "en") if each in listed
    )


def _results(client: Client, **options: object) -> list[Result]:
    return list(client.translate_many(lines("software/test"), text_only=True, **options))


def quality(consistency: float = 0.9) -> None:
    listed = frequent_terms(consistency)
    with fresh_server(T5, "int8", domain_flag("software")) as (_, client):
        for domain, terms in product(("software", ""), ([], listed)):
            results = _results(client, domain=domain, glossary=terms)
            texts = [each.text for each in results]
            report(
                f"{'the domain' if domain else 'the model alone'}, {len(terms)} terms",
                BLEU=bleu("software/test", texts),
                percent_used=share_used(listed, lines("software/test"), texts),
                applied=sum(len(each.terms) for each in results),
                failed=sum(bool(each.error) for each in results),
            )


def rare_terms(size: int) -> list[Term]:
    """Made up, most of two or three real words."""
    rng = random.Random(0)
    english, german = (
        sorted(_lemmas(" ".join(lines("software/train", side)), side)) for side in ("en", "de")
    )
    made = (
        " ".join(rng.choices(english, k=rng.choice((2, 2, 3)))) if at % 4 else f"{rng.choice(english)}x{at}"
        for at in range(size)
    )
    return [Term(each, rng.choice(german)) for each in made]


def speed() -> None:
    """Each call sends the glossary anew. The first is the server's first with any glossary."""
    frequent, rare = frequent_terms(), rare_terms(50_000)
    glossaries = {
        "no": [],
        "200 frequent": frequent,
        "50,000 rare": rare,
        "50,000 of both": frequent + rare[200:],
    }
    seconds: dict[str, list[float]] = {name: [] for name in glossaries}
    with fresh_server(T5, "int8", domain_flag("software")) as (_, client):
        _results(client, domain="software")
        for turn, name in product(range(ROUNDS), reversed(glossaries)):
            terms = glossaries[name] and [*glossaries[name], Term(f"turn{turn}", "Runde")]
            seconds[name].append(timed(partial(_results, client, domain="software", glossary=terms))[0])
    for name, own in seconds.items():
        ratios = [each / base for each, base in zip(own, seconds["no"], strict=True)]
        report(f"{name} terms", seconds=median(own), ratio=median(ratios), first=ratios[0])


CASES = {"quality": quality, "loose": partial(quality, 0.5), "speed": speed}
