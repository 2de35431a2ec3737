"""Small lattices, and their paths by enumeration."""

import math

from latticemt.lattice.arrays import Acceptor
from latticemt.text.spacing import Spacer

WORDS = ["die", "der", "Datei", "Akte", "wurde", "nicht", "gefunden", "Haus", "%s", *'.,()"/', "@-@"]


def random_arcs(rng, states=6, words=WORDS):
    """Arcs and final scores, with phrases, epsilon arcs, dead ends and several final states."""
    pairs = [(state, state + 1) for state in range(states - 1)]
    pairs += [tuple(sorted(rng.sample(range(states + 1), 2))) for _ in range(states + 2)]
    arcs = [
        (
            source,
            target,
            " ".join(rng.choices(words, k=rng.choice([0, 1, 1, 1, 2]))),
            round(rng.uniform(-2, 0.5), 3),
        )
        for source, target in pairs
    ]
    rng.shuffle(arcs)
    return arcs, {states - 1: 0.0, rng.randrange(2, states): round(rng.uniform(-2, 0), 3)}


def paths(arcs, finals, state=0):
    """Each complete path's words and score."""
    if state in finals:
        yield (), finals[state]
    for source, target, phrase, score in arcs:
        if source == state:
            for words, rest in paths(arcs, finals, target):
                yield (*phrase.split(), *words), score + rest


def best_of_each(scored):
    best = {}
    for key, score in scored:
        best[key] = max(score, best.get(key, -math.inf))
    return best


def texts(arcs, finals, source=""):
    """Each finished German text, with the score of its best path."""
    return best_of_each((Spacer("de", source).join(words), score) for words, score in paths(arcs, finals))


def arcs_of(lattice):
    arcs = [
        (
            int(lattice.sources[arc]),
            int(lattice.targets[arc]),
            " ".join(lattice.words(arc)),
            lattice.scores[arc],
        )
        for arc in range(lattice.arc_count)
    ]
    return arcs, {state: score for state, score in enumerate(lattice.finals) if score > -math.inf}


def language(lattice):
    """Each sequence of words, with the score of its best path."""
    return best_of_each((" ".join(words), score) for words, score in paths(*arcs_of(lattice)))


def spells(lattice, words):
    """Whether some path has exactly these words."""
    reached = [set() for _ in range(lattice.state_count)]
    reached[0].add(0)
    for arc in range(lattice.arc_count):
        for count in reached[lattice.sources[arc]]:
            phrase = lattice.words(arc)
            if tuple(words[count : count + len(phrase)]) == phrase:
                reached[lattice.targets[arc]].add(count + len(phrase))
    return any(
        len(words) in counts
        for counts, final in zip(reached, lattice.finals, strict=True)
        if final > -math.inf
    )


def sausage(*slots):
    """A lattice with one choice after another. An alternative is a phrase, or a phrase and its score."""
    arcs = [
        (state, state + 1, *((each, 0.0) if isinstance(each, str) else each))
        for state, slot in enumerate(slots)
        for each in ([slot] if isinstance(slot, str) else slot)
    ]
    return Acceptor.from_arcs(arcs, [len(slots)])


def moses(*slots, number=0):
    """`sausage` as a Moses search graph."""
    lines, node = [f"{number} hyp=0 stack=0"], 0
    for stack, slot in enumerate(slots, 1):
        first = len(lines)
        for each in [slot] if isinstance(slot, str) else slot:
            phrase, score = (each, 0.0) if isinstance(each, str) else each
            merged = f" recombined={first}" if len(lines) > first else ""
            forward = -1 if stack == len(slots) else 1
            lines.append(
                f"{number} hyp={len(lines)} stack={stack} back={node} score=0 transition={score}{merged} "
                f"forward={forward} fscore=0 covered=0-0 out={phrase}"
            )
        node = first
    return "".join(line + "\n" for line in lines).encode()
