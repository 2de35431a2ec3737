"""A made-up translation memory with the terms of Git."""

import itertools

NOUNS = [
    ("branch", "den Branch"),
    ("commit", "den Commit"),
    ("hook", "den Hook"),
    ("tag", "das Tag"),
    ("file", "die Datei"),
    ("index", "den Index"),
    ("patch", "den Patch"),
    ("stash", "den Stash"),
    ("submodule", "das Submodul"),
    ("note", "die Notiz"),
]
VERBS = [
    ("open", "öffnen"),
    ("delete", "löschen"),
    ("create", "erstellen"),
    ("push", "pushen"),
    ("read", "lesen"),
    ("lock", "sperren"),
    ("find", "finden"),
    ("update", "aktualisieren"),
]
FRAMES = [
    ("Cannot {0} the {1} right now.", "Kann {3} gerade nicht {2}."),
    ('could not {0} the {1} "%s": %m', "konnte {3} »%s« nicht {2}: %m"),
    ("You must {0} the {1} within 2.5 seconds.", "Sie müssen {3} binnen 2,5 Sekunden {2}."),
    ("See section 3.1 to {0} the {1}.", "Siehe Abschnitt 3.1, um {3} zu {2}."),
    ("Use --force to {0} the {1} in /tmp/x.", "Nutzen Sie --force, um {3} in /tmp/x zu {2}."),
    ("Please {0} the {1} <b>today</b>, if possible.", "Bitte {3} <b>heute</b> {2}, falls möglich."),
]
_ALL = [
    (source.format(verb[0], noun[0]), target.format("", "", verb[1], noun[1]))
    for (source, target), verb, noun in itertools.product(FRAMES, VERBS, NOUNS)
]
HELD_OUT = _ALL[::7]
PAIRS = [pair for pair in _ALL if pair not in HELD_OUT]


def write(folder, pairs=PAIRS):
    """The paths of two parallel files."""
    paths = folder / "memory.en", folder / "memory.de"
    for path, side in zip(paths, zip(*pairs, strict=True), strict=True):
        path.write_text("".join(line + "\n" for line in side))
    return paths
